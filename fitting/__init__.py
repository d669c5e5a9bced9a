"""Scripts that fit the weights which offscope ships. docs/design.md says how to run them."""
