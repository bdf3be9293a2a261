"""Results as Markdown tables, ready for docs/."""

from collections.abc import Iterable

import pandas as pd


def markdown(rows: Iterable[Iterable[object]]) -> str:
    """A table from its header, its rule and its other rows."""
    return "\n".join(f"| {' | '.join(map(str, row))} |" for row in rows)


def show(title: str, table: pd.DataFrame, digits: int = 1) -> None:
    def cell(value: object) -> str:
        if isinstance(value, float):
            return "" if pd.isna(value) else f"{value:.{digits}f}"
        return f"{value:,}" if isinstance(value, int) else str(value)

    flat = table.reset_index()
    rule = ["---" if pd.api.types.is_string_dtype(kind) else "--:" for kind in flat.dtypes]
    rows = [list(flat), rule, *(map(cell, row) for row in flat.itertuples(index=False))]
    print(f"\n## {title}\n", markdown(rows), sep="\n", flush=True)


def with_mean(table: pd.DataFrame, partial: bool = False) -> pd.DataFrame:
    """The table with a last row of means: unless `partial`, only for the columns that every row has."""
    return pd.concat([table, table.mean(skipna=partial).to_frame("**mean**").T]).rename_axis(table.index.name)
