"""The names that the SDK's objects have on either API. Any other is some other vendor's."""

from migrate_responses.queries.kinds import DUMPS

WHOLE = frozenset(
    {*DUMPS, "json", "to_json", "model_dump_json", "model_extra", "__dict__", "model_copy"}
)
_CHAT = "annotations audio audio_tokens moderation object system_fingerprint"
# A choice and a message become the response itself, so all of them gain its fields.
_RESPONSE = """
    access_programs background completed_at conversation created_at error id image
    incomplete_details input_transformations instructions max_output_tokens max_tool_calls metadata
    model output output_parsed output_text parallel_tool_calls previous_response_id prompt
    prompt_cache_diagnostics prompt_cache_key prompt_cache_options prompt_cache_retention reasoning
    safety_identifier service_tier status temperature text tool_choice tool_usage tools top_logprobs
    top_p truncation usage user
"""
_CALL = "arguments async_ call_id caller input name namespace type"
_USAGE = "input_tokens input_tokens_details output_tokens output_tokens_details"
OF_ONE_API = WHOLE.union(f"{_CHAT} {_RESPONSE} {_CALL} {_USAGE}".split())
_SHARED_OR_RENAMED = """
    choices created id model service_tier metadata usage obfuscation index message delta logprobs
    finish_reason content parsed refusal role tool_calls function_call type function custom name
    arguments parsed_arguments input prompt_tokens completion_tokens total_tokens cached_tokens
    prompt_tokens_details completion_tokens_details cache_write_tokens reasoning_tokens text_tokens
    image_tokens accepted_prediction_tokens rejected_prediction_tokens response
"""
OF_USAGE = frozenset(_USAGE.split())
OF_CHAT = WHOLE.union(f"{_CHAT} {_SHARED_OR_RENAMED}".split())
