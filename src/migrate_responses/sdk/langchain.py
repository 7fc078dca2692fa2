"""What LangChain's classes and functions do with a chat model and its replies.

Names stand without their module, as each can be imported from several.
"""

from typing import NamedTuple


def _words(text: str) -> frozenset[str]:
    return frozenset(text.split())


def short_name(path: str | None) -> str:
    """`LLMChain` or `RetrievalQA.from_llm` for a dotted name of LangChain's; else nothing."""
    if not path or not path.startswith(("langchain", "langgraph")):
        return ""
    owner, _, name = path.rpartition(".")
    of_class = owner.rpartition(".")[2]
    return f"{of_class}.{name}" if of_class[:1].isupper() else name


PACKAGE = "langchain-openai"
CORE = "langchain-core"

# Versions of langchain-openai.
NEW_DEFAULTS = "0.3.0"  # no temperature of 0.7, and structured output by JSON schema
SWITCH = "0.3.24"  # takes `use_responses_api` and `store`, and replays reasoning
AZURE = "0.3.35"  # sends `azure_deployment` as the model
TEXT_PROPERTY = "1.0.0"  # `.text()` becomes `.text`, and a callback's token becomes a list
FAILED_STREAM_RAISES = "1.6.7"
TOOLS_NOT_STRICT = "1.8.8"  # sends `strict: false` for bound tools
# The langchain-core that each of those requires.
CORE_FOR = {
    SWITCH: "0.3.65",
    AZURE: "0.3.78",
    TEXT_PROPERTY: "1.0.0",
    FAILED_STREAM_RAISES: "1.6.6",
    TOOLS_NOT_STRICT: "1.9.2",
}
# Packages that move in step with langchain-core: their first release that can be installed beside
# the langchain-openai of `SWITCH`, and their first for LangChain 1.
FAMILY = {
    CORE: (CORE_FOR[SWITCH], "1.0.0"),
    PACKAGE: (SWITCH, "1.0.0"),
    "langchain": ("0.3.15", "1.0.0"),
    "langchain-community": ("0.3.15", "0.4.0"),
    "langchain-text-splitters": ("0.3.3", "1.0.0"),
}


class Partner(NamedTuple):
    """Another package of LangChain's, whose pin also holds langchain-core."""

    series: str  # from this release, `for_0_3` changes little but the core
    for_0_3: str  # its first release for langchain-core 0.3; floors.py has what that requires
    for_1: str  # the series that came with LangChain 1


PARTNERS = {
    "langchain-anthropic": Partner("0.1.0", "0.2.0", "1.0.0"),
    "langchain-chroma": Partner("0.1.0", "0.1.4", "1.0.0"),
    "langchain-experimental": Partner("0.0.0", "0.3.0", "0.4.0"),
    "langchain-google-genai": Partner("1.0.0", "2.0.0", "3.0.0"),
    "langchain-groq": Partner("0.1.0", "0.2.0", "1.0.0"),
    "langchain-huggingface": Partner("0.0.0", "0.1.0", "1.0.0"),
    "langchain-mistralai": Partner("0.1.0", "0.2.0", "1.0.0"),
    "langchain-ollama": Partner("0.1.0", "0.2.0", "1.0.0"),
    "langgraph": Partner("0.2.0", "0.2.20", "1.0.0"),
}
FIRST_WITH_A_CLIENT = "0.0.335"  # the `langchain` whose own classes run on the SDK's clients
LANGSMITH = "0.3.45"  # which that langchain-core requires
SDK_FOR_NEW_DEFAULTS = "1.58.1"  # a lower pin of the SDK holds langchain-openai below those
PYDANTIC = "2.7.4"  # which langchain-core 0.3 requires
FOR_CORE_0_3 = "0.2.0"  # the first langchain-openai for langchain-core 0.3
FOR_CORE_0_2 = "0.1.8"  # and for 0.2
# The modules that `langchain` still has in 1.0, and the names that came with it.
MODULES_OF_1 = _words("agents chat_models embeddings messages rate_limiters tools")
NAMES_OF_1 = ("langchain_classic.", "langchain.agents.create_agent.", "langchain.messages.")

MODELS = ("ChatOpenAI", "AzureChatOpenAI")
INIT = "init_chat_model"
INIT_MODULE = "langchain.chat_models"
AGENTS = ("create_agent", "create_react_agent")  # they hand a model's name to `init_chat_model`
OPENAI_PREFIXES = ("gpt-", "o1", "o3", "chatgpt")  # from which `init_chat_model` infers "openai"
PROVIDERS = ("openai", "azure_openai")
# Their replies hold tool calls as blocks of `content`.
PROVIDERS_WITH_BLOCKS = ("langchain_anthropic.", "langchain_aws.")
# Any other package with this prefix is a provider's.
OWN_PACKAGES = _words(
    "langchain_classic langchain_community langchain_core langchain_experimental langchain_openai"
)
# With any of these, or with one of these models, LangChain uses Responses unasked.
IMPLY_RESPONSES = ("reasoning", "include", "truncation", "context_management")
RESPONSES_ONLY_MODELS = r"gpt-5(\.\d+)?-pro|.*codex"

# The SDK's name for each option that LangChain spells in its own way.
ALIASES = {
    "model_name": "model",
    "openai_api_base": "base_url",
    "openai_api_version": "api_version",
    "deployment_name": "azure_deployment",
    "stop_sequences": "stop",
}
# Options of a model or a call that mean the same on both APIs.
UNCHANGED = _words(
    """
    api_key openai_api_key organization openai_organization openai_proxy openai_api_type base_url
    azure_endpoint azure_deployment api_version azure_ad_token azure_ad_token_provider model_version
    azure_ad_async_token_provider validate_base_url default_headers default_query extra_headers
    http_client http_async_client timeout request_timeout max_retries rate_limiter cache verbose
    temperature top_p reasoning_effort verbosity service_tier user response_format tool_choice
    parallel_tool_calls prompt_cache_key safety_identifier streaming stream_usage disable_streaming
    disabled_params tiktoken_model_name model_provider name tags metadata callbacks config input
    inputs messages return_exceptions store use_responses_api strict
    """
)
# Those that configuration may set unseen: nothing else in the rewrite depends on them.
CONFIGURABLE = _words(
    """
    model model_name temperature top_p reasoning_effort verbosity service_tier user response_format
    api_key openai_api_key organization openai_organization base_url openai_api_base openai_proxy
    default_headers timeout request_timeout max_retries verbose cache name tags metadata
    stream_usage tiktoken_model_name
    """
)
# Attributes of a model that neither run it nor hand it on.
MODEL_FIELDS = UNCHANGED | _words(
    """
    model model_name deployment_name max_tokens openai_api_base profile get_name get_num_tokens
    get_token_ids get_num_tokens_from_messages get_graph input_schema output_schema __class__
    """
)

RUNS = _words("invoke ainvoke")
RUNS_MANY = _words("batch abatch")
STREAMS = _words("stream astream")
GENERATES = _words("generate agenerate")
GIVE_TEXT = _words("run arun predict apredict apply aapply")
RETRIEVES = _words("get_relevant_documents aget_relevant_documents compress_documents")
WRAPPERS = _words("bind with_config with_retry with_types with_fallbacks configurable_fields")

# They take the text or the tool calls out of a reply.
PARSERS = _words(
    """
    StrOutputParser JsonOutputParser SimpleJsonOutputParser PydanticOutputParser XMLOutputParser
    CommaSeparatedListOutputParser NumberedListOutputParser MarkdownListOutputParser
    JsonOutputToolsParser JsonOutputKeyToolsParser PydanticToolsParser BaseOutputParser
    StructuredOutputParser StructuredOutputParser.from_response_schemas
    """
)
PROMPTS = _words(
    """
    ChatPromptTemplate ChatPromptTemplate.from_messages ChatPromptTemplate.from_template
    PromptTemplate.from_template
    """
)
# They make a chain that gives only parsed text.
TEXT_CHAINS = _words(
    """
    LLMChain ConversationChain create_stuff_documents_chain create_history_aware_retriever
    load_qa_chain load_summarize_chain RetrievalQA.from_chain_type RetrievalQA.from_llm
    ConversationalRetrievalChain.from_llm load_qa_with_sources_chain
    RetrievalQAWithSourcesChain.from_chain_type RetrievalQAWithSourcesChain.from_llm
    MultiQueryRetriever.from_llm LLMChainExtractor.from_llm LLMChainFilter.from_llm
    ConversationSummaryMemory ConversationSummaryBufferMemory ConversationTokenBufferMemory
    """
)
# They run chains that give only parsed text, and add nothing to their requests.
OF_TEXT_CHAINS = _words(
    """
    create_retrieval_chain SequentialChain SimpleSequentialChain StuffDocumentsChain
    ReduceDocumentsChain MapReduceDocumentsChain ConversationalRetrievalChain RetrievalQA
    ContextualCompressionRetriever EnsembleRetriever
    """
)
# They bind an option that Responses lacks.
BIND_UNSEEN = {
    **dict.fromkeys(
        _words(
            """
            create_react_agent create_structured_chat_agent create_json_chat_agent create_xml_agent
            create_self_ask_with_search_agent create_sql_query_chain SQLDatabaseChain.from_llm
            LLMMathChain.from_llm ZeroShotAgent.from_llm_and_tools
            ConversationalAgent.from_llm_and_tools ConversationalChatAgent.from_llm_and_tools
            """
        ),
        "stop",
    ),
    **dict.fromkeys(("create_openai_functions_agent", "create_openai_fn_runnable"), "functions"),
}
# They bind `stop` too, unless an option chooses an agent that calls tools.
STOP_BY_DEFAULT = {
    "initialize_agent": ("agent", 2),
    "create_sql_agent": ("agent_type", 2),
    "create_pandas_dataframe_agent": ("agent_type", 2),
    "create_python_agent": ("agent_type", 2),
    "create_csv_agent": ("agent_type", None),
}
AGENT_OPTIONS = _words(
    "model tools prompt system_prompt checkpointer store response_format context_schema"
)

MESSAGES = _words("AIMessage HumanMessage SystemMessage AIMessageChunk ChatMessage")
HISTORIES = _words("InMemoryChatMessageHistory ChatMessageHistory")
# Fields of a reply that hold the same on both APIs.
REPLY_FIELDS = _words(
    """
    text type id name tool_calls invalid_tool_calls tool_call_chunks tool_call_id usage_metadata
    status artifact __class__
    """
)
METADATA_KEYS = _words("model_name model_provider service_tier normalized_finish_reason")
USAGE_KEYS = {
    "prompt_tokens": "input_tokens",
    "completion_tokens": "output_tokens",
    "total_tokens": "total_tokens",
}
# Handlers that show or keep a reply's content as it comes.
RAW_HANDLERS = _words(
    """
    StreamingStdOutCallbackHandler FinalStreamingStdOutCallbackHandler StreamlitCallbackHandler
    AsyncIteratorCallbackHandler AsyncFinalIteratorCallbackHandler
    """
)
# Through these a tool or a graph's node reads messages that nothing visibly hands to it.
STATE_READERS = ("InjectedState", "ToolRuntime")
# They refuse or tell apart a subclass of `str`, which a message's `text` is in LangChain 1.
NEED_A_PLAIN_STR = ("yaml.", "xmlrpc.", "marshal.")
