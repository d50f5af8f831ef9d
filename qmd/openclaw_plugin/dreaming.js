// Keeping dreaming off for a user who turned it off, without their losing the flush before a compaction.

/**
 * OpenClaw reads `dreaming` from the plugin that holds the slot, yet its `/dreaming off` writes to memory-core's entry.
 * So an opt-out there is copied here, unless the user has set the switch here too.
 */
export function followDreamingOptOut(api, ownId) {
  const entry = (config, id) => config?.plugins?.entries?.[id];
  const isEnabled = (config, id) => entry(config, id)?.config?.dreaming?.enabled;
  if (isEnabled(api.config, "memory-core") !== false || isEnabled(api.config, ownId) === false) return;
  const warn = (why) =>
    api.logger?.warn(`dreaming is still on (${why}); set plugins.entries.${ownId}.config.dreaming.enabled: false`);
  if (isEnabled(api.config, ownId)) return warn("this plugin's setting outranks that of memory-core");
  const mutate = (draft) => {
    const config = ((draft.plugins.entries[ownId] ??= {}).config ??= {});
    config.dreaming = { enabled: false, ...config.dreaming };
  };
  const start = () => {
    api.runtime.config.mutateConfigFile({ afterWrite: { mode: "auto" }, mutate }).then(
      () => api.logger?.info(`copied memory-core's opt-out of dreaming to plugins.entries.${ownId}`),
      (error) => warn(error.message),
    );
  };
  api.registerService({ id: `${ownId}-dreaming`, start });
}

/** When and how the agent saves what it knows before a compaction. The defaults are those of memory-core. */
export function flushPlan({ cfg, nowMs = Date.now(), contextWindowTokens } = {}) {
  const { userTimezone, compaction } = cfg?.agents?.defaults ?? {};
  const { enabled, model, softThresholdTokens = 4000, forceFlushTranscriptBytes = "2mb" } = compaction?.memoryFlush ?? {};
  if (enabled === false) return null;
  const window = contextWindowTokens || Infinity;
  const reserveTokensFloor = Math.min(20_000, Math.floor(window / 4));
  const [, size, unit] = /([\d.]+)([kmgt]?)/.exec(String(forceFlushTranscriptBytes).toLowerCase());
  // Swedish dates are written as ISO's.
  const day = new Date(nowMs).toLocaleDateString("sv", { timeZone: userTimezone || undefined });
  const relativePath = `memory/${day}.md`;
  const prompt =
    `Pre-compaction memory flush. Append whatever is worth keeping from this conversation to ${relativePath}. ` +
    "Keep what that file holds, and change no other. Then reply with NO_REPLY.";
  return {
    softThresholdTokens: Math.min(softThresholdTokens, Math.floor((window - reserveTokensFloor) / 2)),
    forceFlushTranscriptBytes: Math.round(size * 1024 ** ["", "k", "m", "g", "t"].indexOf(unit)),
    reserveTokensFloor,
    model,
    prompt,
    systemPrompt: prompt,
    relativePath,
  };
}
