# Every released key of a model server. Add to it; never remove one.
collections:
  workspace: {path: "{root}"}
models:
  embed: &server
    url: "{url}"
    model: some-model
    apiKeyEnv: SOME_KEY
    queryPrefix: "query: "
    documentPrefix: "passage: "
    allowHttp: true
  rerank: *server
