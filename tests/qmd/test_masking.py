import pytest

import qmd
from qmd.secrets.masking import Masker
from tests.helpers import TOKEN

KEY_LINE = "MIIEvQIBADANBgkqhkiG9w0BAQEFAASCBKcwggSjAgEAAoIBAQC7VJTUt9Us8cKj"


@pytest.mark.parametrize(
    ("template", "secret"),
    [
        ("use {} for CI", TOKEN),
        ("密钥是{}。", "sk-" + "Ab3" * 10),
        ("id {}", "AKIA" + "Q7" * 8),
        ("password: {}", "hunter"),
        ("**Password**: {}", "Tr0ub4dor&3"),
        ("the wifi password is {} now", "Blue42sky"),
        ("the password for the router is {}", "Blue42sky"),
        ('DB_PASSWORD="{}"', "two words"),
        ("项目数据库密码：{}（敏感）", "s3cr3t!"),
        ("门锁密码是{}", "884213"),
        ("api_key = {}", "9f8e7d6c5b4a3210"),
        ("postgres://app:{}@db/shop", "p4ss"),
        ("Authorization: Bearer {}", "abcDEF1234567890xyz"),
        ("card {} expires soon", "4111 1111 1111 1111"),
        ("身份证{}", "11010519491231002X"),
        ("-----BEGIN PRIVATE KEY-----\n{}\n-----END PRIVATE KEY-----", KEY_LINE),
        ("| host | password |\n|---|---|\n| db | {} |", "opensesame"),
    ],
)
def test_secrets_are_covered_in_place(template, secret):
    assert Masker(enabled=True).mask(template.format(secret)) == template.format("•" * len(secret))


@pytest.mark.parametrize(
    "text",
    [
        "commit a94a8fe5ccb19ba61c4c0873d391e987982fbbd3",
        "call 13812345678 or +1 415-555-0132",
        "The staging database password rotates on zanzibar day.",
        "the password is stored in the vault",
        "password: $DB_PASSWORD",
        "修改密码失败，token 过期了",
        "tokens:1200, a token budget of 900, max_token=4096",
        "订单号 4111111111111111",
        "550e8400-e29b-41d4-a716-446655440000 at 1766620800000",
        "task-1234567890abcdefghijkl and sk-learn-is-a-library-for-python",
    ],
)
def test_ordinary_text_is_left_alone(text):
    assert Masker(enabled=True).mask(text) == text


def test_a_secret_is_covered_even_where_its_label_is_out_of_view(box):
    box.index({"a.md": "| host | password |\n|---|---|\n" + "| a | - |\n" * 9 + "| zebra | opensesame |\n"})
    excerpt = box.json("memory_get", "a.md", "--from", 12, "--lines", 1)
    assert (excerpt["text"], excerpt["masked"]) == ("| zebra | •••••••••• |", True)
    assert "opensesame" not in box.recalled("zebra") + box.ok("search", "zebra").out
    assert "opensesame" in box.recalled("zebra", "--reveal")


def test_a_cut_through_a_secret_shows_no_part_of_it(box):
    box.index({"a.md": f"zebra {TOKEN}"})
    for budget in range(12, 24):
        assert "a1B2" not in box.recalled("zebra", "--budget", budget)


@pytest.mark.parametrize(
    ("template", "secret"),
    [
        ("NAS password: {0}\n\nMounted the NAS with {0}", "Kp4vT9xq2Lm7"),
        ("# 记录\n\n用{0}开了门。\n\n门锁密码是{0}", "884213"),
        ("| host | password |\n|-|-|\n| db | {0} |\n\nran `tool -x{0}`, then [{0}]", "s3cr3t!pass"),
        ("Bike lock PIN: {0}\n\nTyped {0}. On 2026-03-482 order 1482 came, for 3.482", "482"),
        ("password: {0}\n\nTyped {0}, and met the hunters", "hunter"),
    ],
)
def test_a_secret_is_covered_wherever_its_note_repeats_it(template, secret):
    assert Masker(enabled=True).mask(template.format(secret)) == template.format("•" * len(secret))


@pytest.mark.parametrize(
    ("template", "secret"),
    [
        ("webhook: https://bot.example.com/send/{}", "T2sxMjM0/0a1b2c3d4e5f60718293a4b5c6d7e8f9"),
        ("- 告警机器人地址：https://im.example.com/robot/{}。", "6f1c2a9e-77b0-4c1d-9a3e-52f0c8d4b611"),
        ('DEPLOY_WEBHOOK_URL="https://ci.example.com/trigger?t={}"', "Zq81LmWx04Pa"),
        ("The alerts webhook is at <https://chat.example.com/in/{}>.", "x7k2m9q4w1z8"),
        ("| room | Webhook |\n|-|-|\n| ops | https://chat.example.com/in/{} |", "8472910384756102/aZ9"),
        ("Webhooks:\n- ops: https://chat.example.com/in/{}", "Zq81LmWx04Pa"),
        ("Chat hook: bot.example.com/send/{}", "T2sxMjM0/0a1b"),
        ("https://{} is our webhook", "T2sxMjM0a1b2.relay.example.com"),
        ("Fixed the webhook in https://example.com/a/commit/a94a8fe5ccb19ba61c4c0873d391e987982fbbd3{}", ""),
        ("webhook: https://example.com/api/v2/github-events{}", ""),
    ],
)
def test_the_address_of_a_webhook_is_covered(template, secret):
    assert Masker(enabled=True).mask(template.format(secret)) == template.format("•" * len(secret))


@pytest.mark.parametrize(
    "argv", [["search", "nas"], ["search", "nas", "--full"], ["get", "a.md"], ["multi-get", "*.md"]], ids=" ".join
)
def test_the_commands_for_people_show_a_secret_only_when_asked(box, argv):
    box.index({"a.md": "NAS password: Kp4vT9xq2Lm7"})
    assert "NAS password: ••••••••••••" in box.ok(*argv).out
    assert "NAS password: Kp4vT9xq2Lm7" in box.ok(*argv, "--reveal").out


@pytest.mark.parametrize(
    "read",
    [
        lambda memory, **options: memory.search("nas", **options)[0].snippet,
        lambda memory, **options: memory.get("MEMORY.md", **options).text,
        lambda memory, **options: memory.memory_get("MEMORY.md", **options).text,
        lambda memory, **options: memory.memory_search("nas", **options).results[0].snippet,
        lambda memory, **options: qmd.memory.boot(memory, **options).text,
    ],
)
def test_python_shows_a_secret_only_when_asked(box, read):
    box.index({"MEMORY.md": "NAS password: Kp4vT9xq2Lm7"})
    assert "NAS password: ••••••••••••" in read(box.memory)
    assert "NAS password: Kp4vT9xq2Lm7" in read(box.memory, reveal=True)


def test_a_secret_is_never_offered_as_a_spelling(box):
    box.index({"a.md": "- password: opensesame\n- Ordered porcelain\n"})
    assert "'porcelain' was searched for" in box.ok("search", "porcelian").err
    assert "opensesame" not in "".join(box.ok("search", "opensesamo")[1:])
