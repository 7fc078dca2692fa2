- id: migrate-responses-check
  name: migrate-responses (check)
  description: Fail on OpenAI Chat Completions calls and on half-migrated Responses code.
  entry: migrate-responses --check --whole-units
  language: python
  types_or: [python, jupyter]
  require_serial: true
  minimum_pre_commit_version: "2.9.2"

- id: migrate-responses
  name: migrate-responses
  description: Rewrite OpenAI Chat Completions calls for the Responses API; fail on those left.
  entry: migrate-responses --write --check --whole-units
  language: python
  types_or: [python, jupyter]
  require_serial: true
  minimum_pre_commit_version: "2.9.2"
