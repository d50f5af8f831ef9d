"""Features, the fitted model, the reranker and confidence."""
