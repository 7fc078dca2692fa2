"""Common packages that make no Chat Completions request of their own accord."""

WITHOUT_A_CLIENT = frozenset(
    """
    PIL aiofiles aiogram aiohttp aiosqlite alembic anthropic anyio arrow asgiref async_timeout
    asyncpg attr attrs azure backoff bcrypt boto3 botocore bs4 cachetools celery chainlit chardet
    click cohere colorama cryptography cv2 dateutil decouple discord diskcache django docx dotenv
    elasticsearch environs factory faiss faker fastapi feedparser filelock fire fitz flask
    flask_cors flask_login flask_sqlalchemy freezegun git github google gradio groq h11 httpx
    httpx2 huggingface_hub humanize hypothesis jinja2 jose json5 json_repair jsonschema jwt
    langfuse langsmith loguru lxml markdown marshmallow matplotlib mcp mistralai mock
    more_itertools motor networkx nltk numpy ollama openai openpyxl opentelemetry orjson packaging
    pandas parameterized passlib pathspec pdfplumber pinecone platformdirs playwright plotly polars
    prometheus_client prompt_toolkit psutil psycopg psycopg2 pydantic pydantic_core
    pydantic_settings pydub pygments pymongo pypdf PyPDF2 pyperclip PyQt5 PyQt6 PySide6 pytz
    qdrant_client quart questionary ratelimit redis regex requests responses respx rest_framework
    retry retrying rich ruamel scipy selenium sentence_transformers sentry_sdk setuptools six
    sklearn slack_bolt slack_sdk sqlalchemy sqlmodel stamina starlette streamlit stripe structlog
    supabase tabulate telegram tenacity termcolor textual tiktoken toml tomli tomlkit torch tqdm
    transformers twilio typer typing_extensions ujson urllib3 uvicorn websockets werkzeug yaml
    """.split()  # noqa: SIM905
)
