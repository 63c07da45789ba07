from collections.abc import Callable, Sequence
from pathlib import Path
from typing import Any, final

import numpy as np
from numpy.typing import NDArray

__all__ = ["MAX_PIXELS", "Workbook", "decode_image", "luma", "read_plain"]
MAX_PIXELS: int

def decode_image(file: bytes) -> tuple[NDArray[Any], int]: ...
def luma(colour: NDArray[Any]) -> NDArray[Any]: ...
def read_plain(
    text: bytes,
    skipped: int,
    delimiter: int,
    width: int,
    columns: Sequence[int],
    label: int | None,
    missing: Sequence[str],
) -> tuple[NDArray[np.float64], list[tuple[int, str]]] | None: ...

@final
class Workbook:
    def __new__(cls, path: Path) -> Workbook: ...
    def sheets(self) -> list[tuple[str, bool]]: ...
    def read(
        self, name: str, fault: Callable[[str | None], str]
    ) -> tuple[NDArray[np.uint32], NDArray[np.uint32], list[float | str]]: ...
