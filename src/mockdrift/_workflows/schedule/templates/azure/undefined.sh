# A variable that is not defined arrives as its own macro.
for name in [[ secrets | join(" ") ]]; do
  [ "${!name}" != "\$($name)" ] || unset "$name"
done
