"""Text to terms and token counts, alike for notes and questions."""
