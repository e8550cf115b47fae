"""A matrix [position, bin] that is zero away from the diagonal, held as dense blocks.

A narrow signal touches few bins, so time and memory grow with the bins, not with their square.
"""

from collections.abc import Iterator
from dataclasses import dataclass

import numpy as np

from engine.core.arrays import Floats, Indices

BLOCK_ROWS = 128


@dataclass(frozen=True, eq=False)
class Banded:
    bins: int
    windows: tuple[slice, ...]  # the bins that each block covers
    blocks: tuple[Floats, ...]  # BLOCK_ROWS positions each, and the rest in the last

    def __iter__(self) -> Iterator[tuple[slice, slice, Floats]]:
        """Each block, after the positions and the bins that it covers."""
        for index, (window, block) in enumerate(zip(self.windows, self.blocks, strict=True)):
            yield slice(index * BLOCK_ROWS, index * BLOCK_ROWS + len(block)), window, block

    def with_blocks(self, blocks: list[Floats]) -> "Banded":
        return Banded(self.bins, self.windows, tuple(blocks))

    def dot(self, spectra: Floats) -> Floats:
        """[row, position]: the product of every spectrum [row, bin] with every position's row."""
        products = [spectra[:, window] @ block.T for _, window, block in self]
        return products[0] if len(products) == 1 else np.hstack(products)

    def rows(self, positions: Indices) -> Floats:
        """The chosen rows in full: [row, bin]."""
        if len(self.blocks) == 1 and self.blocks[0].shape[1] == self.bins:
            return self.blocks[0][positions]
        rows = np.zeros((len(positions), self.bins))
        owners, places = np.divmod(positions, BLOCK_ROWS)
        for owner in np.unique(owners):
            owned = owners == owner
            rows[owned, self.windows[owner]] = self.blocks[owner][places[owned]]
        return rows
