"""What the server does between visits: warm up, and give memory back."""

import asyncio
import gc
import threading
from collections.abc import AsyncIterator
from contextlib import asynccontextmanager

from streamlit import runtime

from sikt.paths import SAMPLES

SWEEP_SECONDS = 10


@asynccontextmanager
async def lifespan(_app: object) -> AsyncIterator[None]:
    """Run the background work for as long as the server is up."""
    threading.Thread(target=_warm_up, daemon=True).start()
    sweeping = asyncio.create_task(_sweep())
    yield
    sweeping.cancel()


def _warm_up() -> None:
    """Pay for imports and compiled code while the first visitor is still choosing a file."""
    from sikt.logs import read_log
    from sikt.model import load_model

    load_model().score(read_log(SAMPLES / "template.csv"))


async def _sweep() -> None:
    """Free the data of visitors who have left."""
    known: set[str] = set()
    while True:
        await asyncio.sleep(SWEEP_SECONDS)
        # Streamlit drops expired sessions only when their store is read, and has no public way to read it.
        present = {info.session.id for info in runtime.get_instance()._session_mgr.list_sessions()}
        if known - present:
            gc.collect()
        known = present
