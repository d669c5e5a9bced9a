# A LiteLLM proxy with offscope in front of a mock model. See docs/gateways.md.
model_list:
  - model_name: assistant
    litellm_params:
      model: openai/mock # put your model here, and drop the next line
      mock_response: Roses are red, and this answer is a mock.

litellm_settings:
  callbacks: [litellm_hook.plain_shapes] # keep litellm_hook.py beside this file

guardrails:
  - guardrail_name: offscope
    litellm_params:
      guardrail: generic_guardrail_api
      mode: pre_call
      default_on: true
      api_base: http://127.0.0.1:8000
      api_key: os.environ/OFFSCOPE_API_KEY
      forward_messages_as_sent: true # or LiteLLM drops the parts that it does not know
      timeout: 5
      unreachable_fallback: fail_closed # or fail_open, to answer unchecked while offscope is down
