"""A file as text. Only its name and bytes decide whether it has any, never an attribute that a change can set."""

import codecs
from collections.abc import Iterable, Iterator

from flightrules.model.text import unix_lines
from flightrules.model.tree import HEAD_BYTES, Blob

WHOLE_FILE_BYTES = 4 * 2**20
"""A larger file is read in pieces."""
MAX_LINE_BYTES = 32 * 2**20

Lines = dict[int, bytes]
"""Some or all of a file's lines by number, without their endings. START stands at 0, and END after the last."""

# No line holds a line break, so none can be taken for these.
START = b"\nstart"
END = b"\nend"

_BINARY_ENDINGS = frozenset(
    """
    png jpg jpeg gif bmp ico icns tif tiff webp avif heic psd pdf
    zip gz tgz bz2 xz zst lz4 br 7z rar tar jar war apk aar whl egg deb rpm dmg iso
    woff woff2 ttf otf eot mp3 mp4 m4a mov avi mkv webm ogg wav flac
    exe dll so dylib a o obj lib class pyc wasm bin mo
    doc docx xls xlsx ppt pptx odt ods odp sqlite sqlite3 db parquet npy npz pkl onnx pt safetensors h5 p12 jks der
    """.split()
)
_MARKS = {
    codecs.BOM_UTF32_LE: "utf-32-le",  # It starts with UTF-16's mark, so it comes first.
    codecs.BOM_UTF32_BE: "utf-32-be",
    codecs.BOM_UTF16_LE: "utf-16-le",
    codecs.BOM_UTF16_BE: "utf-16-be",
}


class Unsearchable(Exception):
    """The file may hold text, and it cannot be read."""


def is_binary(blob: Blob) -> bool:
    if b"\0" not in blob.data:
        return False
    name, _, ending = blob.path.rpartition(".")
    return bool(name) and ending.lower() in _BINARY_ENDINGS


def is_wide(blob: Blob) -> bool:
    """Whether it is UTF-16 or UTF-32, with a byte-order mark or without."""
    if b"\0" not in blob.data:
        return False
    head = blob.data[:HEAD_BYTES]
    fewer, most = sorted((head[0::2].count(0), head[1::2].count(0)))
    looks_wide = len(head) >= 8 and most > len(head) * 0.4 and fewer < len(head) * 0.05
    return looks_wide or head.startswith(tuple(_MARKS))


def pieces(blob: Blob) -> Iterator[bytes]:
    """A file's text in runs of whole lines, with its own line endings. UTF-16 becomes UTF-8. Raises Unsearchable."""
    chunks = _narrowed(blob) if is_wide(blob) else blob.chunks()
    if blob.whole:
        yield b"".join(chunks)
        return
    begun: list[bytes] = []
    for chunk in chunks:
        # A CR that ends the chunk may be half of a CRLF.
        end = (chunk.rfind(b"\n") + 1) or (chunk.rfind(b"\r", 0, -1) + 1)
        if end:
            yield b"".join([*begun, chunk[:end]])
            begun = []
        begun.append(chunk[end:])
        if sum(map(len, begun)) > MAX_LINE_BYTES:
            raise Unsearchable(f"{blob.path} has a line over the limit of 32 MiB; take it out of the scope")
    if rest := b"".join(begun):
        yield rest


def _narrowed(blob: Blob) -> Iterator[bytes]:
    encoding = next((name for mark, name in _MARKS.items() if blob.data.startswith(mark)), None)
    if encoding is None:
        fix = "save it as UTF-8, or take it out of the scope"
        raise Unsearchable(f"{blob.path} looks like UTF-16, but has no byte-order mark; {fix}")
    return (text.encode() for text in codecs.iterdecode(blob.chunks(), encoding, errors="replace"))


def count_lines(blob: Blob) -> int:
    """However long they are. A last line with no ending counts. Raises Unsearchable."""
    number, last = 0, b"\n"
    for chunk in filter(None, _narrowed(blob) if is_wide(blob) else blob.chunks()):
        halved = last == b"\r" and chunk.startswith(b"\n")
        number += chunk.count(b"\n") + chunk.count(b"\r") - chunk.count(b"\r\n") - halved
        last = chunk[-1:]
    return number + (last not in b"\r\n")


def valid_utf8(data: bytes) -> bytes:
    return data if data.isascii() else data.decode(errors="replace").encode()


def read_lines(blob: Blob | None, around: Iterable[range], margin: int = 0) -> Lines:
    """All the lines of a small file, and of a large one those near the ranges. None of a file that has no text."""
    if blob is None or is_binary(blob):
        return {}
    wanted = None if blob.whole else merged(around, margin)
    lines, number = {0: START}, 1
    try:
        for piece in pieces(blob):
            listed = unix_lines(piece).splitlines()
            if wanted is None:
                lines.update(enumerate(listed, number))
            for span in wanted or ():
                kept = range(max(span.start, number), min(span.stop, number + len(listed)))
                lines.update((line, listed[line - number]) for line in kept)
            number += len(listed)
    except Unsearchable:
        return {}
    lines[number] = END
    return lines


def merged(spans: Iterable[range], margin: int) -> list[range]:
    """The ranges widened by a margin, in order, with those that meet made one."""
    joined: list[range] = []
    for start, stop in sorted((span.start - margin, span.stop + margin) for span in spans):
        if joined and start <= joined[-1].stop:
            joined[-1] = range(joined[-1].start, max(stop, joined[-1].stop))
        else:
            joined.append(range(max(start, 0), stop))
    return joined
