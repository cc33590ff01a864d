[[ script("azure/api") ]]
weekly=$(api "$apis/build/definitions?name=[[ plan.name ]]-weekly&api-version=7.1" |
  jq '.value[0].id // error("No pipeline is named [[ plan.name ]]-weekly.")')
# Builds of pull requests have branches of their own, under refs/pull.
builds=$(api "$apis/build/builds?definitions=$weekly&queryOrder=queueTimeDescending&api-version=7.1" \
  --get --data "%24top=20" --data-urlencode [[ ("branchName=refs/heads/" + plan.branch) | sh ]] | jq '.value[].id')
mkdir -p .drift/runs
for build in $builds; do
  url=$(api "$apis/build/builds/$build/artifacts?api-version=7.1" |
    jq -r '.value[] | select(.name == "drift-report") | .resource.downloadUrl')
  if [ -n "$url" ]; then
    api "$url" --output "$AGENT_TEMPDIRECTORY/report.zip"
    unzip -qoj "$AGENT_TEMPDIRECTORY/report.zip" -d "$AGENT_TEMPDIRECTORY/$build"
    cp "$AGENT_TEMPDIRECTORY/$build/report.json" ".drift/runs/$build.json"
  fi
done
