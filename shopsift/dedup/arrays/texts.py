"""Texts as rows of sparse matrices, made without a Python object for each of their pieces."""

from collections.abc import Sequence

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from shopsift.dedup.arrays.sparse import Ints, Matrix, ones_at

_BITS_OF_A_LETTER = 21


def trigram_matrix(texts: Sequence[str]) -> Matrix:
    """Return a matrix with a row for each text, and a 1 for each of its runs of three letters."""
    letters = np.frombuffer("".join(texts).encode("utf-32-le"), "<u4")
    lengths = np.fromiter(map(len, texts), np.int64, len(texts))
    rows = np.repeat(np.arange(len(texts), dtype=np.int32), lengths)
    trigrams = letters[:-2].astype(np.int64)
    for following in (letters[1:-1], letters[2:]):
        trigrams <<= _BITS_OF_A_LETTER
        trigrams |= following
    within_a_text = pa.array(trigrams[rows[:-2] == rows[2:]])
    return _matrix(within_a_text, np.maximum(lengths - 2, 0))


def line_matrix(texts: Sequence[str]) -> Matrix:
    """Return a matrix with a row for each text, and a 1 for each of its lines but empty ones."""
    lines = pc.split_pattern(pa.array(texts, pa.large_string()), "\n")
    is_filled = np.asarray(pc.binary_length(lines.flatten())) > 0
    counts = np.diff(np.append(0, is_filled.cumsum(dtype=np.int32))[np.asarray(lines.offsets)])
    return _matrix(lines.flatten().filter(is_filled), counts)


def _matrix(pieces: pa.Array, counts: Ints) -> Matrix:
    """Give the pieces columns in the order in which they first occur, and `counts` to each row."""
    coded = pieces.dictionary_encode()
    return ones_at(coded.indices, np.append(0, counts.cumsum()), len(coded.dictionary) or 1)
