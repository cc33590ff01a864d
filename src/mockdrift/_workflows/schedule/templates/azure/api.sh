apis="$SYSTEM_COLLECTIONURI$SYSTEM_TEAMPROJECTID/_apis"
api() {
  curl --fail --silent --show-error --location --oauth2-bearer "$SYSTEM_ACCESSTOKEN" "$@"
}
