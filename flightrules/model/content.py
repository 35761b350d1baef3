"""Which files have text to search. Only a file's name and bytes decide, never an attribute that a change can set."""

from flightrules.model.text import unix_lines
from flightrules.model.tree import HEAD_BYTES, Blob

MAX_SEARCHED_BYTES = 16 * 2**20

_BINARY_ENDINGS = frozenset(
    """
    png jpg jpeg gif bmp ico icns tif tiff webp avif heic psd pdf
    zip gz tgz bz2 xz zst lz4 br 7z rar tar jar war apk aar whl egg deb rpm dmg iso
    woff woff2 ttf otf eot mp3 mp4 m4a mov avi mkv webm ogg wav flac
    exe dll so dylib a o obj lib class pyc wasm bin mo
    doc docx xls xlsx ppt pptx odt ods odp sqlite sqlite3 db parquet npy npz pkl onnx pt safetensors h5 p12 jks der
    """.split()
)


class Unsearchable(Exception):
    """The file may hold text, and it cannot be read."""


def searchable(blob: Blob) -> bytes | None:
    """A file as valid UTF-8 with LF line endings, or None for a binary one."""
    data = blob.data
    if b"\0" in data:
        name, dot, ending = blob.path.rpartition(".")
        if dot and name and ending.lower() in _BINARY_ENDINGS:
            return None
        if _is_wide(data[:HEAD_BYTES]):
            raise Unsearchable(f"{blob.path} is UTF-16 or UTF-32; save it as UTF-8, or take it out of the scope")
    if not blob.whole:
        raise Unsearchable(f"{blob.path} is over the limit of 16 MiB; take it out of the scope")
    data = unix_lines(data)
    # RE2's `.` does not match a byte that is not UTF-8, so a stray one could break up a match.
    return data if data.isascii() else data.decode(errors="replace").encode()


def _is_wide(head: bytes) -> bool:
    if head.startswith((b"\xff\xfe", b"\xfe\xff", b"\0\0\xfe\xff")):
        return True
    fewer, most = sorted((head[0::2].count(0), head[1::2].count(0)))
    return len(head) >= 8 and most > len(head) * 0.4 and fewer < len(head) * 0.05
