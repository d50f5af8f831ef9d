"""The quick check for a private note. A search must not pay for decoding a file that plainly is not one."""

LISTING_MARK = "listing"
"""Ends the recipe of a note that lists others, and so may name a private one."""


def reads_as_private(data: bytes) -> bool:
    if b"private" not in data.replace(b"\0", b"").lower():  # in UTF-16, NULs stand between the letters
        return False
    from indexer.notes.frontmatter import is_private
    from indexer.sources.decode import decode

    return is_private(decode(data).text)
