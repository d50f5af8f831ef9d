# Every released key of the config file. Add to it; never remove one.
global_context: Agent memory
editor_uri: "editor://{path}:{line}"
editor_uri_template: "editor://{path}:{line}"
collections:
  workspace:
    path: "{root}"
    pattern: "**/*.md"
    ignore: ["skills/**"]
    update: "true"
    includeByDefault: true
    followLinks: true
    transcripts: false
    context: {memory: Daily logs}
models: {embed: some/embedder, rerank: some/reranker, generate: some/generator}
layers:
  rules: {"a/**": working, "b/**": semantic, "c/**": episodic, "d/**": raw}
  budgets: {working: 200, semantic: 400, episodic: 300}
retrieval:
  weights: &weights
    keyword: 0.5
    coverage: 0.5
    keyword_neighbours: 0.5
    label: 0.5
    vector: 0.5
    vector_alone: 0.5
    vector_neighbours: 0.5
    date: 0.5
    same_days: 0.5
    substance: 0.5
    rerank: 0.5
    entities: 0.5
    importance: 0.5
    recency: 0.5
    rank_fusion: 0.5
    memory: 0.5
    task: 0.5
  keyword_weights: *weights
  candidates: 120
  rerank_depth: 20
  file_rerank_depth: 40
  collapse_duplicates: true
  newer_first: true
  whole_units: true
  entry_tokens: 128
