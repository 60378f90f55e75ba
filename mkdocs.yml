site_name: MemoryHub
site_dir: build/manual
theme:
  name: readthedocs
  highlightjs: false  # it would be loaded from a CDN
validation:
  omitted_files: warn
  absolute_links: warn
  unrecognized_links: warn
  anchors: warn
nav:
  - index.md
  - tutorial.md
  - How to:
      - howto/add-memory.md
      - howto/anthropic.md
      - howto/python.md
      - howto/typescript.md
      - howto/langgraph.md
      - howto/openai-agents.md
      - howto/claude-code.md
      - howto/tokens.md
      - howto/move-from-mem0.md
      - howto/gdpr.md
      - howto/deploy.md
      - howto/grow.md
      - howto/back-up.md
      - howto/define-topics.md
      - howto/use-an-llm.md
      - howto/tune-recall.md
  - Concepts:
      - concepts/formation.md
      - concepts/change.md
      - concepts/people.md
      - concepts/recall.md
      - concepts/lifecycle.md
      - concepts/privacy.md
      - concepts/architecture.md
  - Reference:
      - reference/api.md
      - reference/context.md
      - reference/events.md
      - reference/proxy.md
      - reference/mcp.md
      - reference/mem0.md
      - reference/files.md
      - reference/console.md
      - settings.md
      - models.md
      - performance.md
  - Project:
      - contributing.md
      - changelog.md
