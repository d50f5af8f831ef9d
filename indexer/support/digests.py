"""Hashes. A keyword search needs none, so OpenSSL is loaded only at the first."""


def sha256_hex(text: str) -> str:
    import hashlib

    return hashlib.sha256(text.encode()).hexdigest()


def short_hash(text: str) -> int:
    """A hash of 63 bits, to fit a signed column."""
    import hashlib

    return int.from_bytes(hashlib.blake2b(text.encode(), digest_size=8).digest(), "big") >> 1
