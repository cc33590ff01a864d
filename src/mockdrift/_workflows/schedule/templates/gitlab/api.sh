set -o pipefail
: "${[[ token ]]:?is not set for this job}"
api() {
  path=$1 && shift
  curl --fail --silent --show-error --location --header "Authorization: Bearer $[[ token ]]" \
    "$CI_API_V4_URL/projects/$CI_PROJECT_ID/$path" "$@"
}
