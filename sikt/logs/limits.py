"""How much the readers take. Past these they refuse before doing the work."""

FILE_BYTES = 8 * 2**30
UNPACKED_BYTES = 2**30
FILES = 20_000
COLUMNS = 5_000
CELL_CHARACTERS = 100_000
SHEET_CELLS = 30_000_000
TABLE_CELLS = 1_000_000_000
ANSWERS = 50_000_000
