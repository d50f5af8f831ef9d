// OpenClaw's memory slot, served by the qmd command. Path checks, limits and index refresh are all qmd's.
import { execFile, spawn } from "node:child_process";
import { createHash } from "node:crypto";
import { homedir } from "node:os";
import { join, resolve } from "node:path";
import { flushPlan, followDreamingOptOut } from "./dreaming.js";

const ID = "qmd-memory";
const UNATTENDED = ["heartbeat", "cron", "memory"];
// A subagent's reply goes to the chat that started it, which its key does not name.
const SHARED_SESSIONS = ["group", "channel", "subagent", "acp"];
const RETRY_MS = 10 * 60_000;
const GRACE_SECONDS = 15;
const MENDED_BY_CATCHING_UP = ["index_behind", "vectors_missing", "model_unavailable"];

const text = (description) => ({ type: "string", description });
const count = (description) => ({ type: "integer", minimum: 1, description });
const flag = (name, value) => (value === undefined ? [] : [`--${name}=${value}`]);
const CORPUS_LAYERS = { all: "working,semantic,episodic,raw", sessions: "raw" };

function strings(name, values = []) {
  if (values.some((each) => typeof each !== "string")) throw new Error(`\`${name}\` must be a list of strings`);
  return values;
}

const TOOLS = {
  memory_search: {
    description:
      "Search memory before answering about past work, decisions, dates, people or preferences. Give two other " +
      "wordings in `also`: in the words that a note would use, and one in the other language if the notes mix them. " +
      "It always shows its best lines, with citations for memory_get: judge whether they answer. High confidence " +
      "means that the reply is likely complete.",
    required: ["query"],
    properties: {
      query: text("The whole question, in any language. Dates in it are understood."),
      also: { type: "array", items: text("The question in other words, searched together with it.") },
      maxResults: count("By default only the budget limits the results."),
      minScore: { type: "number" },
      corpus: { type: "string", enum: ["memory", "wiki", "all", "sessions"] },
      budget: count("The most tokens to return; 900 by default."),
      layer: text("working, semantic, episodic or raw."),
      since: text("A date, or an age such as 7d."),
      until: text("A date."),
      tags: { type: "array", items: { type: "string" } },
      where: { type: "array", items: text("Only notes whose front matter has this, such as status=published.") },
      paths: { type: "array", items: text("Only notes in this folder, file or glob, such as memory/2026-09-*.md.") },
    },
    argv: (args) => [
      "--with-text",
      ...(args.maxResults ? ["-n", String(args.maxResults)] : []),
      ...flag("min-score", args.minScore),
      ...flag("layer", args.layer ?? CORPUS_LAYERS[args.corpus]),
      ...["budget", "since", "until"].flatMap((name) => flag(name, args[name])),
      ...strings("also", args.also).flatMap((wording) => flag("also", wording)),
      ...(args.tags ?? []).flatMap((tag) => flag("tag", tag)),
      ...(args.paths ?? []).flatMap((path) => flag("path", path)),
      ...(args.where ?? []).flatMap((condition) => flag("where", condition)),
      "--",
      String(args.query ?? ""),
    ],
    empty: () => ({ results: [] }),
    forModel: ({ text, ...details }) => [text ?? JSON.stringify(details), details],
  },
  memory_get: {
    description: "Read lines of a note that memory_search has found. Ask for about 20 around the hit.",
    required: ["path"],
    properties: {
      path: text("A path or citation from memory_search, PATH#Heading for a section, or a [[wikilink]]."),
      from: count("The first line."),
      lines: count("How many lines; 120 by default."),
      corpus: { type: "string", enum: ["memory", "wiki", "all"] },
    },
    argv: (args) => [...flag("from", args.from), ...flag("lines", args.lines), "--", String(args.path ?? "")],
    empty: (args) => ({ path: args.path, text: "" }),
    // The escape keeps a note's tag from closing a frame of the prompt, and loses nothing.
    forModel: (details) => [JSON.stringify(details).replaceAll("<", "\\u003c"), details],
  },
};

const isBlank = (value) => (typeof value === "object" ? !Object.keys(value ?? {}).length : !String(value ?? "").trim());

/** Models fill in the arguments that they do not need with blanks, and give one string where a list is wanted. */
function tidied(given, properties) {
  const entries = Object.entries(given ?? {}).map(([name, value]) => {
    if (name === "where" && value?.constructor === Object) return [name, Object.entries(value).map((pair) => pair.join("="))];
    const isList = Array.isArray(value) || properties[name]?.type === "array";
    return [name, isList ? [value].flat().filter((each) => !isBlank(each)) : value];
  });
  return Object.fromEntries(entries.filter(([, value]) => !isBlank(value)));
}

/** As in the MCP server: `limit` and `max_results` mean `maxResults`, and other unknown names are listed. */
function understood(given, properties) {
  const isKnown = (name) => Object.hasOwn(properties, name);
  const entries = Object.entries(tidied(given, properties));
  const args = Object.fromEntries(entries.filter(([name]) => isKnown(name)));
  const ignored = [];
  for (const [name, value] of entries.filter(([name]) => !isKnown(name))) {
    const meant = name === "limit" ? "maxResults" : name.replace(/_([a-z])/g, (_, letter) => letter.toUpperCase());
    if (isKnown(meant)) args[meant] ??= value;
    if (args[meant] !== value) ignored.push(name);
  }
  return { args, ignored };
}

function warnOfMissingAccess(api) {
  if (!api.config?.plugins?.entries?.[ID]?.hooks?.allowConversationAccess) {
    api.logger?.warn(`autoRecall needs plugins.entries.${ID}.hooks.allowConversationAccess: true`);
  }
}

/**
 * Whether others than one person may read the reply. A hook is not told the type of its chat, so this goes by the
 * session's key, `agent:ID:main` or `agent:ID:CHANNEL:TYPE:PEER`. An unknown key on a chat channel counts as shared.
 */
function isShared({ agentId, sessionKey = "", channel, messageProvider }, { session = {}, bindings = [] } = {}) {
  const words = sessionKey.toLowerCase().replace(/^agent:[^:]+:/, "").split(":");
  if (words.some((word) => SHARED_SESSIONS.includes(word))) return true;
  if (["main", "global", session.mainKey?.toLowerCase()].includes(words[0])) {
    const own = bindings.filter((binding) => !agentId || binding.agentId?.toLowerCase() === agentId);
    const scopes = [session, ...own.map((binding) => binding.session)];
    return session.scope === "global" || scopes.some((each) => each?.groupScope === "main");
  }
  const isLocal = (channel ?? messageProvider ?? "webchat") === "webchat";
  return !isLocal && !words.includes("direct") && !words.includes("dm");
}

/** Each workspace gets a config and an index of its own, whatever the gateway's environment says. */
function processOptions(workspace, deadline, env) {
  const state = process.env.OPENCLAW_STATE_DIR || join(homedir(), ".openclaw");
  const folder = join(state, "qmd", createHash("sha256").update(workspace).digest("hex").slice(0, 16));
  const own = { QMD_WORKSPACE: workspace, QMD_CONFIG_DIR: folder, INDEX_PATH: join(folder, "index.sqlite") };
  return { cwd: workspace, env: { ...process.env, ...env, ...own, QMD_DEADLINE: String(deadline) } };
}

function run(command, argv, options, input = "") {
  return new Promise((done, fail) => {
    const child = execFile(command, argv, options, (error, stdout, stderr) =>
      error ? fail(new Error(stderr.trim() || error.message)) : done({ stdout, stderr }),
    );
    child.stdin.on("error", () => {}).end(input);
  });
}

export default {
  id: ID,
  name: "qmd memory",
  kind: "memory",
  register(api) {
    const { command = "qmd", deadlineSeconds = 10, env = {}, autoRecall, autoRecallInGroups } = api.pluginConfig ?? {};
    const embedding = new Map();
    const caughtUp = new Set();
    followDreamingOptOut(api, ID);

    /** One run at a time for a workspace, and a pause after one that failed. */
    function catchUpInBackground(workspace, options) {
      if (Date.now() < (embedding.get(workspace) ?? 0)) return;
      embedding.set(workspace, Infinity);
      const step = (name, next) => {
        const child = spawn(command, [name], { ...options, stdio: "ignore" });
        child.on("error", () => {});
        child.on("close", (status) => {
          if (status === 0) return next();
          embedding.set(workspace, Date.now() + RETRY_MS);
          api.logger?.warn(`qmd ${name} failed for ${workspace}; searches go on without it`);
        });
        child.unref();
      };
      step("update", () => step("embed", () => embedding.delete(workspace)));
    }

    async function answer(name, context, args, signal) {
      if (args.corpus === "wiki") throw new Error("there is no wiki here; leave out `corpus`");
      if (!context.workspaceDir) throw new Error("this agent has no workspace");
      const workspace = resolve(context.workspaceDir);
      const options = processOptions(workspace, deadlineSeconds, env);
      const limits = { signal, timeout: (deadlineSeconds + GRACE_SECONDS) * 1000, maxBuffer: 1 << 26 };
      const { stdout } = await run(command, [name, "--json", ...TOOLS[name].argv(args)], { ...options, ...limits });
      const reply = JSON.parse(stdout);
      if (reply.warningCodes?.some((code) => MENDED_BY_CATCHING_UP.includes(code))) {
        catchUpInBackground(workspace, options);
      }
      return reply;
    }

    /** Only in the turns that may call memory_search themselves. */
    async function recall(event, context) {
      if (!context.workspaceDir || !context.toolAuthority?.allows("memory_search")) return;
      if (UNATTENDED.includes(context.trigger)) return;
      if (!autoRecallInGroups && isShared(context, api.runtime?.config?.current() ?? api.config)) return;
      const workspace = resolve(context.workspaceDir);
      const options = processOptions(workspace, deadlineSeconds, env);
      // No session is named: OpenClaw keeps this context for one turn, so a later turn may need the same lines.
      const payload = JSON.stringify({ prompt: event.currentUserMessage ?? event.prompt });
      const limits = { timeout: GRACE_SECONDS * 1000 };
      const { stdout, stderr } = await run(command, ["hook", "prompt"], { ...options, ...limits }, payload);
      if (stderr) api.logger?.warn(`qmd hook prompt: ${stderr.trim()}`);
      // A hook never fetches the models, and this agent may never call a tool.
      if (!caughtUp.has(workspace)) catchUpInBackground(workspace, options);
      caughtUp.add(workspace);
      if (stdout) return { prependContext: stdout.trim() };
    }

    if (autoRecall) {
      warnOfMissingAccess(api);
      api.on("before_prompt_build", recall, { requiresToolAuthority: true });
    }

    for (const [name, { description, required, properties, empty, forModel }] of Object.entries(TOOLS)) {
      const makeTool = (context) => ({
        name,
        label: name,
        description,
        parameters: { type: "object", required, properties },
        // An agent's call is checked against the schema after this. One through the gateway's HTTP API skips both.
        prepareArguments: (given) => tidied(given, properties),
        async execute(_callId, given, signal) {
          const { args, ignored } = understood(given, properties);
          const failed = (error) => ({ ...empty(args), status: "error", error: error.message });
          const reply = await answer(name, context, args, signal).catch(failed);
          if (ignored.length) {
            const warning = `ignored: ${ignored.join(", ")}. The arguments are: ${Object.keys(properties).join(", ")}`;
            reply.warnings = [...(reply.warnings ?? []), warning];
            reply.warningCodes = [...(reply.warningCodes ?? []), "unknown_argument"];
            if (name === "memory_search" && reply.text) reply.text += `\nWarning: ${warning}`;
          }
          const [shown, details] = forModel({ ...reply, provider: "qmd" });
          return { content: [{ type: "text", text: shown }], details };
        },
      });
      api.registerTool(makeTool, { names: [name] });
    }

    api.registerMemoryCapability({
      // memory-core has a plan of its own, but OpenClaw loads it only for dreaming.
      ...(api.pluginConfig?.dreaming?.enabled === false && { flushPlanResolver: flushPlan }),
      promptBuilder: () => [
        "## Memory",
        "Before answering about past work, decisions, dates, people or preferences, call memory_search with the " +
          "whole question and two other wordings; then memory_get, if you need the lines around a hit. " +
          "If its lines do not answer, say so.",
        "",
      ],
    });
  },
};
