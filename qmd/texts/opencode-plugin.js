// Runs qmd's hooks for OpenCode. `qmd setup opencode --apply` rewrites this file, and `--remove` deletes it.
import { execFile } from "node:child_process";

const LAUNCH = __LAUNCH__;
// qmd keeps to shorter limits of its own.
const SECONDS = { start: 7, prompt: 4, end: 3 };

/** What the hook prints. Nothing, if it fails or is late. */
function hook(event, fields) {
  return new Promise((resolve) => {
    const options = { env: { ...process.env, ...LAUNCH.variables }, windowsHide: true };
    const child = execFile(LAUNCH.command, [...LAUNCH.arguments, "hook", event], options, (error, output) => {
      clearTimeout(timer);
      resolve(error ? "" : output.trim());
    });
    const timer = setTimeout(() => {
      resolve("");
      child.kill("SIGKILL");
    }, SECONDS[event] * 1000);
    child.stdin.on("error", () => {});
    child.stdin.end(JSON.stringify(fields));
  }).catch(() => "");
}

const isSaid = (part) => part.type === "text" && !part.synthetic && !part.ignored;
const isRecalled = (part) => part.metadata?.qmd?.recalled;

/** OpenCode ends the turn if a plugin throws. */
const quietly = (handler) => (input, output) => handler(input, output).catch(() => {});

export const Qmd = async ({ client, directory }) => {
  const started = new Set();
  /** Why a session has lost lines that it was given. */
  const losses = new Map();
  const messagesWithRecall = new Set();
  let latest;

  async function rootOf(id) {
    const { data } = await client.session.get({ path: { id } });
    return data?.parentID ? rootOf(data.parentID) : id;
  }

  /** For a session that an earlier process may have had. */
  async function sourceOf(id) {
    const { data } = await client.session.messages({ path: { id } });
    if (!data?.length) return "startup";
    const last = data.flatMap((each) => each.parts).findLast((part) => part.type === "compaction" || isRecalled(part));
    return last && isRecalled(last) ? "resume" : "compact";
  }

  return {
    "chat.message": quietly(async ({ sessionID }, { message, parts }) => {
      const said = parts.filter(isSaid);
      if (!said.length || (await rootOf(sessionID)) !== sessionID) return;
      const source = losses.get(sessionID) ?? (started.has(sessionID) ? "" : await sourceOf(sessionID));
      started.add(sessionID);
      losses.delete(sessionID);
      const fields = (latest = { session_id: sessionID, cwd: directory });
      const prompt = said.map((part) => part.metadata?.qmd?.typed ?? part.text).join("\n\n");
      const texts = [source && (await hook("start", { ...fields, source })), await hook("prompt", { ...fields, prompt })];
      const text = texts.filter(Boolean).join("\n\n");
      if (!text) return;
      // A part is stored, so later turns have it too. The order of parts is that of their ids.
      const id = `${parts.map((part) => part.id).sort().at(-1)}qmd`;
      const metadata = { qmd: { recalled: true } };
      parts.push({ id, sessionID, messageID: message.id, type: "text", text, synthetic: true, metadata });
      messagesWithRecall.add(message.id);
    }),

    // OpenCode stores the whole template of a slash command as if the user had typed it.
    "command.execute.before": quietly(async (command, { parts }) => {
      for (const [at, part] of parts.filter(isSaid).entries()) {
        part.metadata = { ...part.metadata, qmd: { typed: at ? "" : command.arguments } };
      }
    }),

    "shell.env": quietly(async ({ sessionID }, { env }) => {
      if (sessionID) env.QMD_OPENCODE_SESSION = await rootOf(sessionID);
    }),

    event: quietly(async ({ event: { type, properties } }) => {
      if (type === "session.compacted") losses.set(properties.sessionID, "compact");
      if (type === "message.removed" && messagesWithRecall.delete(properties.messageID)) {
        losses.set(properties.sessionID, "clear");
      }
    }),

    // One call keeps all of the project's conversations.
    dispose: quietly(async () => {
      if (latest) await hook("end", latest);
    }),
  };
};
