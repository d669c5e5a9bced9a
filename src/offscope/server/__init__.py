"""The HTTP server: checks, a guardrail for LLM gateways, metrics and a page to try them on."""
