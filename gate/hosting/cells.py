"""A notebook's code cells, translated into Python as IPython translates them.

This happens in the parent, since the child's interpreter need not have IPython.
"""

import ast
import json

# Cell magics that run their body as Python, in the notebook's own namespace.
RUN_THEIR_BODY = ("time", "capture", "prun")
_CELL_MAGIC = "get_ipython().run_cell_magic("


class NotebookError(Exception):
    """The file is not a notebook, or is a damaged one."""


def read_cells(content: bytes) -> list[tuple[int, int, str]]:
    """Return each code cell's number, its execution count or 0, and its Python."""
    try:
        cells = json.loads(content)["cells"] if content.strip() else []
        return [
            (number, cell.get("execution_count") or 0, _as_python("".join(cell["source"])))
            for number, cell in enumerate(cells, start=1)
            if cell["cell_type"] == "code"
        ]
    except (ValueError, KeyError, TypeError) as error:
        raise NotebookError(f"found no notebook in this file: {error!r:.100}") from None


def _as_python(source: str) -> str:
    """Return a cell's Python. Blank lines in front keep the cell's own line numbers."""
    from IPython.core.inputtransformer2 import TransformerManager

    blank = "\n" * source[: len(source) - len(source.lstrip())].count("\n")
    try:
        python: str = TransformerManager().transform_cell(source)  # type: ignore[no-untyped-call]
    except (SyntaxError, RuntimeError):
        return source  # The child finds that it is not Python.
    if source.lstrip().startswith("%%") and python.startswith(_CELL_MAGIC):
        magic, _, body = ast.literal_eval(f"({python.removeprefix(_CELL_MAGIC)}")
        if magic in RUN_THEIR_BODY:
            python = "\n" + _as_python(body)
    return blank + python
