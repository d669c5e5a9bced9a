"""An OpenAI-compatible proxy that answers off-topic turns in the place of the model."""
