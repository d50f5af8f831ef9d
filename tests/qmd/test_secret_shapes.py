"""What counts as a secret, and what only looks like one. Every credential here is made up."""

import hashlib
import json
import random
import string
import time
import timeit

import pytest

from qmd.secret_patterns import find_secrets
from qmd.secrets.masking import Masker
from tests.helpers import REPOSITORY

SHARED_SUITES = REPOSITORY.parent / "shared/suites"


def made_up(length, alphabet=string.ascii_letters + string.digits):
    return "".join(random.Random(length).choices(alphabet, k=length))


HEX = hashlib.sha256(b"kiln").hexdigest()
COMMIT = HEX[:40]
UUID = "550e8400-e29b-41d4-a716-446655440000"
PASSWORDS = ["Tr0ub4dor&3", "hunter22", "Kiln@2026!", "xK9#mP2$vL7q", "$uper_S3cret", made_up(18)]
KEYS = [HEX[:32], HEX, made_up(32), made_up(43, string.ascii_letters + string.digits + "+/") + "="]

BESIDE_A_PASSWORD = """\
Password (prod): {}
Password [staging] = {}
| Password     | {} |
|password|{}|
| DB password (prod) | `{}` | rotate monthly |
password     = {}
password\t=\t{}
__Password__: {}
**Password:** {}
*Password*: **{}**
`password`: `{}`
Password — {}
Password - {}
Password → {}
password => "{}"
password := '{}'
Password:\u3000{}
Password:\u00a0{}
Password:\\n{}
Password:\\n\\n    {}\\nNext line
**Password**\\n{}
### Password\\n\\n`{}`
Router password:\\n```\\n{}\\n```
- Password:\\n  - {}
> Password:\\n> {}
Passwords:\\n- nas: unknown\\n- router: {}
## Passwords\\n\\nSome are old.\\n\\n- **NAS**: {}
password: |\\n  {}
Changed the DB password to {}
Changed the DB password to {}.
Reset Maria's password this morning to {}, and told her
The password for the guest network is {}
The password, as of Monday, is now {}
Password for the admin user: {}
Password for Office365: {}
password (server01): {}
Password (rotated 2026-03-01): {}
password expired; the new one is {}
New wifi pw {}
Reset the password. The new one is {}
Password for Dr. Lee's laptop: {}
Password: <code>{}</code>
🔑 Password ➜ {}
DBPASS={}
root:{}@tcp(db:3306)/shop
user: admin, pass: {}
user=admin pwd={} host=db1
PGPASSWORD={} psql -h db
export DB_PASSWORD_PROD="{}"
SMTP_PASS={}
dbPassword: {}
spring.datasource.password={}
Server=db;User Id=sa;Password={};Encrypt=true
https://example.com/login?user=a&password={}&next=home
{{"user": "a", "password": "{}", "port": 5432}}
{{\\"password\\": \\"{}\\"}}
<password>{}</password>
deploy --password {} --force
deploy --password={}
CREATE USER app IDENTIFIED BY '{}';
requirepass {}
machine example.com login ann password {}
curl -u admin:{} https://example.com
curl -s -X POST --user 'admin:{}' https://example.com
mysql -u root -p{} shop
sshpass -p '{}' ssh pi@nas
docker login -u ann -p {}
redis-cli -h cache -a {} ping
echo '{}' | sudo -S reboot
redis://:{}@cache:6379/0
mongodb+srv://app:{}@cluster.example.com/shop
Login: admin / {}
Credentials: ann@example.com / {}
username/password: admin/{}
| Site | Password (prod) | Notes |\\n|---|---|---|\\n| db | {} (old) | - |
| Site | Notes | Password |\\n|---|---|---|\\n| db || `{}` |
| Site | Password |\\n|---|---|\\n| a \\| b | {} |
Site | Password\\n--- | ---\\ndb | {}
name,username,password\\nshop,ann,{}
name\tpassword\\nshop\t{}
数据库密码（生产）：{}
密码【测试环境】：{}
密码改成了 {}
密码改成了{}，已通知小王
把路由器的密码昨天改为{}。
密码已重置为：{}
密码是 {}
新密码{}
密码：\u3000{}
密码＝{}
密碼：{}
**密码**：{}
密码「{}」
密码——{}
密码：\\n{}
密码如下：\\n\\n{}
用户名：admin，密码：{}，端口：3306
账号密码：admin/{}
账号：admin / {}
邮箱授权码: {}
登录口令 {}
密码: 已配置 ({})
| 系统 | 登录密码 |\\n|---|---|\\n| 后台 | {} |
"""
BESIDE_A_KEY = """\
STRIPE_KEY={}
export AMAP_KEY="{}"
AWS_SECRET_ACCESS_KEY = {}
OPENAI_API_KEY_2={}
Authorization: bearer {}
authorization: Token {}
curl -H "X-Api-Key: {}" https://example.com
curl -H 'Authorization: Bearer {}'
SerpAPI: {}
- **Weather API**: `{}`
API key (read-only) — {}
The token for the staging bot is {}
Rotated the deploy token today, now {}
Got a new API key from the vendor {} and saved it
client_secret: {}
"appSecret": "{}",
accessToken={}
App Secret\u3000{}
https://api.example.com/v1/geo?city=1&key={}&lang=en
https://oapi.dingtalk.com/robot/send?access_token={}
tool --api-key {}
API keys:\\n- Maps: {}
## Tokens\\n\\n- CI: `{}`
| Service | Key |\\n|---|---|\\n| maps | {} |
Cookie: theme=dark; sid={}; lang=en
sessionid={}
web_session={}
OpenWeather: {}
高德 Key：{}
密钥: 已配置 ({})
密钥已配置（{}）
接口密钥更新为 {}
访问令牌（只读）：{}
凭证：{}
"""
OF_THEIR_OWN_KIND = [
    *(
        ("use {} for now", prefix + made_up(32))
        for prefix in ["tvly-dev-", "sk-ant-api03-", "sk-or-v1-", "gsk_", "xai-", "pplx-", "ntn_", "whsec_", "GOCSPX-"]
    ),
    ("use {} for now", "xoxb-1234567890-1234567890123-" + made_up(24)),
    ("用{}调用", f"{HEX[:32]}.{made_up(16)}"),
    ("https://api.telegram.org/{}/getMe", "bot123456789:AA" + made_up(33)),
    ("https://{}@git.example.com/a.git", HEX[:40]),
    ("postgres://app:{}@db/shop", "p@ss/w0rd"),
    ("https://discord.com/api/webhooks/{}", "123456789012345678/" + made_up(60)),
    ("https://open.feishu.cn/open-apis/bot/v2/hook/{}", UUID),
    ("https://qyapi.weixin.qq.com/cgi-bin/webhook/send?key={}", UUID),
    ("otpauth://totp/shop?secret={}&issuer=shop", "JBSWY3DPEHPK3PXP"),
    ("Authorization: Basic {}", "YWRtaW46aHVudGVyMg=="),
    ("Heroku API key: {}", UUID),
    ("SerpAPI: {}", COMMIT),
    ("密钥: 已配置 ({})", COMMIT),
    ("JWT_SECRET={}", "changeme123"),
    ("client_secret: {}", "my-very-long-shared-phrase"),
    ("Gmail app password: {}", "qzvk mwpd rtxn hbjc"),
    ("App password for the printer is {} now", "qzvk mwpd rtxn hbjc"),
    ("应用专用密码 {}", "qzvk mwpd rtxn hbjc"),
    ("App-specific password: {}", "qzvk-mwpd-rtxn-hbjc"),
    ("QQ 邮箱授权码：{}", "qzvkmwpdrtxnhbjc"),
    ("授权码 {}", "qzvkmwpdrtxnhbjc"),
    ("passphrase: {}", "purple horse battery staple"),
    ("The wifi password is {}.", "sunflower"),
    ("| Password | {} |", "sunflower"),
    ("Password:\n{}", "sunflower"),
    ("Password: {}", "Pässwört9"),
    ("password: {}", "it's,a|b(c)1"),
    ("curl -u admin:{} example.com", "sunflower"),
    ("{} is the new wifi password", "Blue42sky"),
    ("password changed from the default to {}", "Blue42sky"),
    ("Password — {}", "correct-horse-battery"),
    ("Password: {}", "ABC-12345"),
    ("TOTP secret: {}", "JBSW Y3DP EHPK 3PXP"),
    ("Webhook: https://example.com/hooks/{}", made_up(24)),
    ("SIM PIN: {}", "4821"),
    ("The PIN for the card is {}", "4821"),
    ("door code {}", "4821#"),
    ("CVV: {}", "737"),
    ("银行卡取款密码 {}", "884213"),
    ("密码：{}", "８８４２１３"),
    ("密码是“{}”", "芝麻开门"),
    ("İİ password: {}", "hunter22"),
]
INNOCENT = f"""\
获取 Token：`POST https://auth.example.com/v3/token`
Token: `GET /v3/token?grant_type=client_credentials`
Get a token: `curl -s https://auth.example.com/v3/token`
Token endpoint: https://auth.example.com/oauth2/v3/token
Reset password: `POST /api/v2/users/reset`
修改密码：`passwd -u deploy2`
Password: `op read op://work/db/password`
Password: op://work/db/password
The password reset link is https://example.com/reset/step2
Sent the password reset link to ann42@example.com
Password reset flow shipped in v2.14.1
Password policy: 12 characters, rotated every 90 days
Password length: 1024
Password manager: 1Password
The password is in 1Password
Password: stored in the vault
Password: see ~/.config/app/secrets.env
Password: ~/.secrets/db2.txt
Password: expired
Password: (unchanged)
Password: ask Maria before using
Password: same as the NAS
Password: [REDACTED]
Password: ********
Password: <your-password>
password: ${{DB_PASSWORD}}
password: {{{{ vault_db_password }}}}
password = os.environ["DB_PASSWORD"]
password = getpass()
password_file: /run/secrets/db1
password_min_length = 1024
password:\\n  type: string
The password is wrong.
The password is important.
Password changed on 2026-03-14
Password last changed: 2026-03-14
Changed the password at 14:30 on server01
Changed the password on her iPhone15
Password hashing moved to argon2id
Fixed the password form in {COMMIT[:7]}
Fixed the password form ({COMMIT[:7]})
Password bug: PROJ-1234
Password prompt fixed, see #4821
Forgot password 3 times
Password reset — ticket 48213
Password protected: Q3-report.xlsx
Password: bcrypt
Account → Password → Change
Cloudflare zone: {HEX[:32]}
Notion database: {HEX[:32]}
Token: api/v3/token
密码重置邮件发到 13812345678
| Password | Notes |\\n|---|---|\\n| - | ask Ann |
| Name | Password changed |\\n|---|---|\\n| db | 2026-03-01 |
| Host | Password |\\n|---|---|\\n| db | in the vault |
Token budget: 120000
tokens: 128k-context
Tokens used: 1,204,332
token limit is 200000 for claude-3-5-sonnet-20241022
max_tokens=4096
Token: $GITHUB_TOKEN
TOKEN=$(cat ~/.token)
api_key: <your-key>
api_key: YOUR_API_KEY_HERE
api_key=settings.openai_api_key
OPENAI_API_KEY=sk-xxxxxxxxxxxxxxxxxxxxxxxx
OPENAI_API_KEY=sk-...
Authorization: Bearer $TOKEN
Authorization: Bearer YOUR_ACCESS_TOKEN
curl -u admin:$PASSWORD https://example.com
postgres://app:${{PGPASSWORD}}@db/shop
http://localhost:8080/users/@ann
mysql -u root -p shop
docker run -p 8080:80 mongo
Token expires 2026-03-14T10:00:00Z
Fixed token refresh in {COMMIT}
Fixed token refresh ({COMMIT})
Token refresh fix: commit {COMMIT}
API fix: {COMMIT}
API request id: {HEX[:32]}
API: https://api.example.com/v2/{HEX[:32]}
API docs sha256: {HEX}
Session ID: {UUID}
Session Key: agent:main:telegram:group:1234567
The token job is {UUID}
Idempotency key: {UUID}
cache key: {HEX[:32]}
SSH key: ~/.ssh/id_ed25519
SSH key: id_ed25519
SSH key fingerprint: SHA256:{made_up(43)}
Public key: {made_up(44)}
Token address: 0x{COMMIT}
Key decision: move to PostgreSQL16 by Q3
Key dates: 2026-03-14, 2026-04-01
Key: C#minor
secret: config/prod/database
| Model | Tokens |\\n|---|---|\\n| small | 1200000 |
| Key | Value |\\n|---|---|\\n| retry_count2 | 5 |
Pin numpy to 1.26.4
pin: torch==2.1.0
GPIO pin 17 drives the relay
Tests pass: 1204
second pass: cleanup
The monkey: {HEX[:32]}
Basic authentication/authorization is enough
sk-learn-tutorial-notes-2024
secret_santa_assignments_2026
Login: ann@example.com
Login: https://example.com/login
Account: 12345678
Keys start with -----BEGIN PRIVATE KEY----- and must stay out of the repo
密码：已修改
密码：见保险箱
密码已于 2026-03-14 修改
密码长度：1024
密码错误 1000 次
密码策略改为 90 天一换
忘记密码请拨打电话 95588
修改密码后 iPhone15 无法登录
密钥存放在 /etc/app/keys/prod2.pem
密钥：环境变量 OPENAI_API_KEY
Token 用量：1200000
Token 过期时间 7200s
令牌刷新的提交是 {COMMIT}
账号：zhangsan2026
"""


def lines_of(text):
    return [line.replace("\\n", "\n") for line in text.splitlines()]


def masked(text):
    return Masker(enabled=True).mask(text)


def assert_only_it_is_covered(template, secret):
    expected = template.format("•" * len(secret))
    assert masked(template.format(secret)) == expected
    assert masked(expected) == expected


@pytest.mark.parametrize("template", lines_of(BESIDE_A_PASSWORD))
def test_a_password_near_its_label_is_covered(template):
    for password in PASSWORDS:
        assert_only_it_is_covered(template, password)


@pytest.mark.parametrize("template", lines_of(BESIDE_A_KEY))
def test_a_key_near_its_label_is_covered(template):
    for key in KEYS:
        assert_only_it_is_covered(template, key)


@pytest.mark.parametrize(("template", "secret"), OF_THEIR_OWN_KIND)
def test_other_credentials_are_covered(template, secret):
    assert_only_it_is_covered(template, secret)


def test_every_value_of_a_label_is_covered():
    assert masked("Recovery codes: 4f8a-9c2d, 7b1e-3a6f") == "Recovery codes: •••••••••, •••••••••"
    assert masked("password changed from hunter22 to hunter23") == "password changed from •••••••• to ••••••••"
    assert masked("密码：hunter22 → hunter23") == "密码：•••••••• → ••••••••"


@pytest.mark.parametrize("text", lines_of(INNOCENT))
def test_a_look_alike_is_shown(text):
    assert masked(text) == text


def cpu_seconds(text):
    """`timeit` holds off the garbage collector, whose time goes by all that the tests have loaded."""
    return timeit.timeit(lambda: list(find_secrets(text)), timer=time.thread_time, number=1)


@pytest.mark.parametrize(
    ("opening", "piece"),
    [
        *((opening, piece) for opening in ("", "password", "| password |\n|---|\n") for piece in " \n|-(`a1"),
        *((opening, "a-") for opening in ("token=", "sk-", "eyJ", "://", "curl ", "Cookie: ", "Bearer ")),
        *(("", piece) for piece in ("password ", "password=", "password: a1b2c3 ", "密码：\n", "| password ", "sk-")),
        *(("", piece) for piece in ("| password |\n", "| password |\n|-|\n", "password,\n", "://a:", "1234 ")),
        *(("", piece) for piece in ("eyJaaaaaaaaa.", "curl ", "mysql ", "cookie a=", "-----BEGIN PRIVATE KEY-----")),
        ("-----BEGIN PRIVATE KEY-----", "a "),
    ],
)
def test_masking_takes_time_in_proportion(opening, piece):
    short, long = (opening + piece * (length // len(piece)) + "x|" for length in (2000, 16_000))
    # Eight times the text would take 64 times as long, if time grew with its square.
    assert cpu_seconds(long) < 24 * cpu_seconds(short) + 0.05


def secrets_in(file):
    text = file.read_text(encoding="utf-8")
    return [(text.count("\n", 0, start) + 1, text[start:end]) for start, end in find_secrets(text)]


@pytest.mark.skipif(not SHARED_SUITES.is_dir(), reason="../shared/suites is absent")
def test_false_alarms_are_rare_in_the_suites():
    files = list(SHARED_SUITES.glob("*/**/*.md"))
    assert len(files) > 900
    assert sum(len(secrets_in(file)) for file in files) <= 3


@pytest.mark.parametrize("language", ["en", "zh"])
def test_no_answer_in_the_notes_suite_is_covered(language):
    workspace = REPOSITORY / "suites/notes" / language
    questions = map(json.loads, (workspace / "questions.jsonl").read_text(encoding="utf-8").splitlines())
    evidence = {(item["path"], item["line"]) for question in questions for item in question["evidence"]}
    covered_lines = {(path, line) for path in dict(evidence) for line, _ in secrets_in(workspace / path)}
    assert evidence
    assert not evidence & covered_lines
