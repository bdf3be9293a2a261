"""A model as one safetensors file: its tensors, and JSON that describes them. Nothing is unpickled."""

import hashlib
import json
from dataclasses import asdict
from typing import Any

import safetensors.torch
import torch

from sikt.errors import SiktError
from sikt.features import COLUMN_AT, INPUT_COLUMNS
from sikt.model.network import Network, Settings

FILE_NAME = "model.safetensors"
FORMAT_VERSION = 1
LARGEST = 20_000_000


def _digest(tensors: dict[str, torch.Tensor], settings: dict[str, Any]) -> str:
    digest = hashlib.sha256(json.dumps(settings, sort_keys=True).encode())
    for name in sorted(tensors):
        digest.update(tensors[name].numpy().tobytes())
    return digest.hexdigest()


def dumps(network: Network, info: dict[str, Any]) -> bytes:
    tensors = {name: value.cpu().contiguous() for name, value in network.state_dict().items()}
    settings = asdict(network.settings)
    about = {
        "format": FORMAT_VERSION,
        "settings": settings,
        "info": info,
        "sha256": _digest(tensors, settings),
    }
    return safetensors.torch.save(tensors, {"sikt": json.dumps(about)})


def _build(stored: dict[str, Any], tensors: dict[str, torch.Tensor]) -> Network:
    lists: dict[str, Any] = {name: tuple(stored[name]) for name in ("inputs", "step_inputs", "head")}
    settings = Settings(**stored | lists)
    known = {column.name for column in INPUT_COLUMNS}
    if not (known.issuperset(settings.inputs) and COLUMN_AT.keys() >= set(settings.step_inputs)):
        raise ValueError("it asks for inputs that do not exist")
    counts = len(settings.inputs), len(settings.step_inputs), settings.width, 16 * settings.layers
    if (
        max(*counts, 16 * len(settings.head)) > 256
        or max(settings.head) > 1024
        or not 0 <= settings.adapt <= 1
    ):
        raise ValueError("its sizes are out of range")
    if not all(value.isfinite().all() for value in tensors.values()):
        raise ValueError("its weights are not all numbers")
    network = Network(settings)
    network.load_state_dict(tensors)
    return network


def loads(data: bytes, name: str) -> tuple[Network, dict[str, Any]]:
    """The network and its description; `name` is what error messages call the file."""
    if len(data) > LARGEST:
        raise SiktError(f"{name}: over {LARGEST // 10**6} MB, so not a SIKT model. Choose a {FILE_NAME}.")
    try:
        header = json.loads(data[8 : 8 + int.from_bytes(data[:8], "little")])
        about = json.loads(header["__metadata__"]["sikt"])
        if about["format"] > FORMAT_VERSION:
            raise SiktError(
                f"{name}: saved by a newer SIKT (model format {about['format']}; this one reads up to "
                f"{FORMAT_VERSION}). Upgrade SIKT to use it."
            )
        tensors = safetensors.torch.load(data)
        if _digest(tensors, about["settings"]) != about["sha256"]:
            raise ValueError("its checksum does not match")
        return _build(about["settings"], tensors), dict(about["info"])
    except SiktError:
        raise
    except (
        ValueError,
        KeyError,
        TypeError,
        AttributeError,
        RuntimeError,
        AssertionError,
        safetensors.SafetensorError,
    ) as error:
        raise SiktError(
            f"{name}: damaged, or not a SIKT model. Use the {FILE_NAME} that training wrote, or train again."
        ) from error
