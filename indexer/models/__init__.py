"""The embedding and reranking models: choosing, preparing and running them."""
