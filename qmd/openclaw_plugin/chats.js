// Who can read a reply, and which conversation it is part of.
import { createHash } from "node:crypto";
import { join } from "node:path";

// A subagent's reply goes to the chat that started it, which its key does not name.
const SHARED_SESSIONS = ["group", "channel", "subagent", "acp"];
const OTHER_SESSIONS = ["room", "cron", "hook", "heartbeat"];
const DIRECT_KEY = /^(tui-[^:]+|(explicit|dashboard):[^:]+|([^:]+:){0,2}(direct|dm):.+)$/;
const NO_CHANNELS = ["defaults", "modelByChannel"];
const OPENING = `
  SELECT session_key, event_id FROM transcript_event_identities JOIN session_windows USING (session_id)
  WHERE session_id = ? AND event_type != 'session' ORDER BY iif(event_type = 'reset', -seq, seq) LIMIT 1`;

const wordsOf = (sessionKey) => sessionKey.toLowerCase().replace(/^agent:[^:]+:/, "").split(":");
const isMain = (words, session) => ["main", "global", session?.mainKey?.toLowerCase()].includes(words[0]);

/**
 * Whether others than one person may read the reply. A hook is not told the type of its chat, so this goes by the
 * session's key, `agent:ID:main` or `agent:ID:CHANNEL:TYPE:PEER`. An unknown key on a chat channel counts as shared.
 */
export function isShared({ agentId, sessionKey = "", channel, messageProvider }, { session = {}, bindings = [] } = {}) {
  const words = wordsOf(sessionKey);
  if (words.some((word) => SHARED_SESSIONS.includes(word))) return true;
  if (isMain(words, session)) {
    const own = bindings.filter((binding) => !agentId || binding.agentId?.toLowerCase() === agentId);
    const scopes = [session, ...own.map((binding) => binding.session)];
    return session.scope === "global" || scopes.some((each) => each?.groupScope === "main");
  }
  const isLocal = (channel ?? messageProvider ?? "webchat") === "webchat";
  return !isLocal && !words.includes("direct") && !words.includes("dm");
}

/** Whether the owner speaks, and nobody else can read the reply. It takes what a tool is told. In doubt, no. */
export async function isOwnersChat(context, config, runtime) {
  const { agentId, sessionKey = "", messageChannel: channel, requesterSenderId, senderIsOwner } = context;
  const words = wordsOf(sessionKey);
  if (senderIsOwner !== true || isShared({ agentId, sessionKey, channel }, config)) return false;
  if (words.some((word) => OTHER_SESSIONS.includes(word))) return false;
  if ((channel ?? "webchat") !== "webchat" && !requesterSenderId) return false;
  if (!isMain(words, config?.session)) return DIRECT_KEY.test(words.join(":"));
  return !(await hasGuestsInMain(config ?? {}, runtime).catch(() => true));
}

/** By default all direct messages share the main session, where a tool's result stays for the next sender's turn. */
async function hasGuestsInMain({ session, bindings = [], channels = {}, commands }, runtime) {
  const scopes = [session?.dmScope ?? "main", ...bindings.map((binding) => binding.session?.dmScope)];
  if (!scopes.includes("main")) return false;
  for (const [channel, common] of Object.entries(channels)) {
    if (NO_CHANNELS.includes(channel) || common.enabled === false) continue;
    const bare = (id) => String(id).toLowerCase().replace(`${channel}:`, "").replace(/^(tg|user):/, "");
    const owners = (commands?.ownerAllowFrom ?? []).map(bare).filter((id) => id !== "*");
    for (const [accountId, own] of Object.entries({ default: {}, ...common.accounts })) {
      const { dmPolicy, allowFrom, dm } = { ...common, ...own };
      const policy = dmPolicy ?? dm?.policy ?? "pairing";
      if (policy === "disabled") continue;
      const paired = policy === "pairing" ? await runtime.channel.pairing.readAllowFromStore({ channel, accountId }) : [];
      const senders = [...(allowFrom ?? dm?.allowFrom ?? []), ...paired];
      if (policy === "open" || senders.some((id) => !owners.includes(bare(id)))) return true;
    }
  }
  return false;
}

/** As `qmd/clients/openclaw.py` names it. A session keeps its id through `/new`, so the id will not do. */
export function nameOfConversation({ agentDir, sessionId = "" }) {
  let database;
  try {
    const { DatabaseSync } = process.getBuiltinModule("node:sqlite");
    database = new DatabaseSync(join(agentDir, "openclaw-agent.sqlite"), { readOnly: true });
    const { session_key: key, event_id: event } = database.prepare(OPENING).get(sessionId);
    return `${createHash("sha256").update(key).digest("hex").slice(0, 8)}-${event}`;
  } catch {
    return sessionId; // nothing of it is in a database yet
  } finally {
    database?.close();
  }
}
