"""Takes pandas and polars frames for the depth tables that they would be saved as. Imports neither."""

from typing import Any, Protocol

from metabat_rs.errors import InputError
from metabat_rs.files.sources import Source

_NAME = "the data frame"


class Frame(Protocol):
    def drop(self, *arguments: Any, **keywords: Any) -> Any: ...


def is_frame(item: object) -> bool:
    """A pandas series counts, since it has the names in its index."""
    return hasattr(item, "to_csv") or hasattr(item, "write_csv")


def as_table(frame: Any) -> Source:
    """Going through text gives a frame every rule of the tables: headings, variances and the checks."""
    if hasattr(frame, "write_csv"):
        may_have_names = not all(kind.is_float() for kind in frame.dtypes)
        text = frame.write_csv(separator="\t", null_value="NaN")
    else:
        frame = frame.to_frame(frame.name or "sample") if frame.ndim == 1 else frame
        # A heading that is a number would be taken for a depth.
        frame = frame.rename(columns=lambda key: key if isinstance(key, str) else f"sample_{key}")
        is_indexed = frame.index.name is not None or frame.index.dtype.kind not in "iu"
        may_have_names = is_indexed or any(kind.kind != "f" for kind in frame.dtypes)
        text = frame.to_csv(sep="\t", index=is_indexed, index_label="contig", na_rep="NaN")
    if not may_have_names:
        raise InputError(
            f"{_NAME}: has no contig names; put them in a column, or in an index that has a name"
        )
    return Source(_NAME, text.encode(errors="replace"))
