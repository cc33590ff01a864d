[# Azure reads every scalar as text, and its schema wants numbers and booleans quoted. #]
% macro job()
pool:
  vmImage: ubuntu-latest
timeoutInMinutes: "60"
% endmacro

% macro bash(title, text, folder=plan.folder)
- bash: |
    set -eo pipefail
    [[ text | nested(4) ]]
  displayName: [[ title ]]
% if folder and folder.parts
  workingDirectory: [[ folder | yaml ]]
% endif
% endmacro

% macro install()
- checkout: self
- task: UsePythonVersion@0
  inputs:
    versionSpec: "[[ plan.python ]]"
[[ bash("Install", script("scripts/install") + '\necho "##vso[task.prependpath]$PWD/.venv/bin"') ]]
% endmacro

% macro with_token(title, name, folder)
[[ bash(title, script("azure/" + name), folder) | trim ]]
  env:
    SYSTEM_ACCESSTOKEN: $(System.AccessToken)
% endmacro

% macro fetch()
[[ with_token("Fetch the reports of the weekly runs", "fetch", plan.folder) ]]
% endmacro

% macro run(title, name, secrets)
% set text = script("scripts/" + name, release="BUILD_SOURCEBRANCHNAME")
% if secrets
[[ bash(title, script("azure/undefined", secrets=secrets) + "\n" + text) | trim ]]
  env:
% for secret in secrets
    [[ secret | yaml ]]: $([[ secret ]])
% endfor
% else
[[ bash(title, text) ]]
% endif
% endmacro

% macro keep(artifact="drift-report-$(System.JobAttempt)")
- publish: [[ (plan.folder / "drift-report") | yaml ]]
  artifact: [[ artifact ]]
  displayName: Keep the report, whatever it says
  condition: always()
% endmacro

% macro schedule(cron)
schedules:
  - cron: "[[ cron ]]"
    always: "true"
    branches:
      include:
        - [[ plan.branch | yaml ]]
% endmacro
