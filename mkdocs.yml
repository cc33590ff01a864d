site_name: mockdrift
use_directory_urls: false  # So that site/ opens without a server.

theme:
  font: false
  features: [content.code.copy, navigation.footer, navigation.sections]
  palette:
    - {media: "(prefers-color-scheme: light)", scheme: default}
    - {media: "(prefers-color-scheme: dark)", scheme: slate}

markdown_extensions:
  - pymdownx.superfences
  - toc: {permalink: true}

nav:
  - Start: index.md
  - Tutorial:
      - tutorial/first-finding.md
  - Guides:
      - guides/agent.md
      - Frameworks:
          - guides/frameworks/langchain.md
          - guides/frameworks/openai-agents.md
          - guides/frameworks/pydantic-ai.md
          - guides/frameworks/strands.md
      - guides/mcp-server.md
      - guides/traces.md
      - guides/refresh.md
      - guides/unverified.md
      - guides/writes.md
      - guides/gate.md
      - guides/ci.md
      - guides/serve.md
      - guides/scripted-model.md
      - guides/development.md
  - Reference:
      - reference/commands.md
      - reference/configuration.md
      - reference/services.md
      - reference/python-tools.md
      - reference/replay.md
      - reference/traces.md
      - reference/rules.md
      - reference/reports.md
      - reference/files.md
      - reference/redaction.md
      - reference/glossary.md
  - Explanation:
      - explanation/verdict.md
      - explanation/upstream.md
      - explanation/accuracy.md
      - explanation/performance.md
      - explanation/architecture.md
