import re

from indexer.text.token_cost import count_tokens

WIDE = re.compile(r"[\u3000-\u30ff\u3400-\u9fff\uac00-\ud7af\uf900-\ufaff\uff00-\uffef]")


def test_a_cjk_character_is_one_token_and_any_other_a_quarter():
    for char in map(chr, [*range(0x10000), 0x1F600, 0x20030, 0x23456]):
        assert count_tokens(char * 4) == (4 if WIDE.match(char) else 1), hex(ord(char))
    assert count_tokens("Redis 缓存，ok") == 2 + 3
