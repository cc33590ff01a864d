python -m venv .venv
. .venv/bin/activate
% for command in plan.install.commands
[[ command ]]
% endfor
mockdrift --version  # Not on PyPI: if this fails, add its git URL to your dependencies.
