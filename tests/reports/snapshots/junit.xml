<?xml version="1.0" encoding="UTF-8"?>
<testsuites name="mockdrift" tests="17" failures="4" errors="3" skipped="2">
  <testsuite name="drift.scenarios" tests="7" failures="2" errors="1" skipped="1" timestamp="2027-01-04T06:00:00">
    <testcase classname="drift.scenarios" name="tests/scenarios/refund.json">
      <failure message="get_order: $.total was a number, is now a string">the agent fails: it never said 42.5

get_order: $.total was a number, is now a string
Rule: type-changed (breaking)
Before: 42.5
After: "42.50"
Evidence: the same record shows it
Held by: tests/scenarios/refund.json, tests/scenarios/shipped.json
Next: drift refresh --live --tool get_order

get_order: $.weight was a number, is now a string
Rule: type-changed (warning)
Before: 42.5
After: "42.50"
Evidence: the same record shows it
Held by: tests/scenarios/refund.json
Next: drift explain type-changed

get_order: $.tax was a number, is now a string
Rule: type-changed (waived)
Before: 42.5
After: "42.50"
Evidence: the same record shows it
Waived: until 2027-03-01: Agreed with the shop team
Held by: tests/scenarios/refund.json
Next: drift explain type-changed</failure>
    </testcase>
    <testcase classname="drift.scenarios" name="tests/scenarios/shipped.json">
      <failure message="get_order: $.total was a number, is now a string">get_order: $.total was a number, is now a string
Rule: type-changed (breaking)
Before: 42.5
After: "42.50"
Evidence: the same record shows it
Held by: tests/scenarios/refund.json, tests/scenarios/shipped.json
Next: drift refresh --live --tool get_order</failure>
    </testcase>
    <testcase classname="drift.scenarios" name="tests/scenarios/points.json">
      <error message="get_customer: no answer in 10 s">get_customer: no answer in 10 s</error>
    </testcase>
    <testcase classname="drift.scenarios" name="tests/scenarios/my_orders.json">
      <system-out>list_orders: $.total was a number, is now a string
Rule: type-changed (known)
Before: 42.5
After: "42.50"
Evidence: the same record shows it
Held by: tests/scenarios/my_orders.json
Next: drift refresh --live --tool list_orders</system-out>
    </testcase>
    <testcase classname="drift.scenarios" name="tests/scenarios/refund_again.json">
      <skipped message="create_refund: it writes">create_refund: it writes</skipped>
    </testcase>
    <testcase classname="drift.scenarios" name="tests/scenarios/hotline.json" />
    <testcase classname="drift.scenarios" name="tests/scenarios/waiting.json" />
  </testsuite>
  <testsuite name="drift.tools" tests="5" failures="1" errors="1" skipped="1" timestamp="2027-01-04T06:00:00">
    <testcase classname="drift.tools" name="get_order">
      <failure message="get_order: $.total was a number, is now a string">get_order: $.total was a number, is now a string
Rule: type-changed (breaking)
Before: 42.5
After: "42.50"
Evidence: the same record shows it
Held by: tests/scenarios/refund.json, tests/scenarios/shipped.json
Next: drift refresh --live --tool get_order

get_order: $.weight was a number, is now a string
Rule: type-changed (warning)
Before: 42.5
After: "42.50"
Evidence: the same record shows it
Held by: tests/scenarios/refund.json
Next: drift explain type-changed

get_order: $.tax was a number, is now a string
Rule: type-changed (waived)
Before: 42.5
After: "42.50"
Evidence: the same record shows it
Waived: until 2027-03-01: Agreed with the shop team
Held by: tests/scenarios/refund.json
Next: drift explain type-changed

get_order: $.eta is new
Rule: field-added (info)
Next: drift explain field-added</failure>
    </testcase>
    <testcase classname="drift.tools" name="get_customer">
      <error message="no answer in 10 s">no answer in 10 s</error>
    </testcase>
    <testcase classname="drift.tools" name="list_orders">
      <system-out>list_orders: $.total was a number, is now a string
Rule: type-changed (known)
Before: 42.5
After: "42.50"
Evidence: the same record shows it
Held by: tests/scenarios/my_orders.json
Next: drift refresh --live --tool list_orders</system-out>
    </testcase>
    <testcase classname="drift.tools" name="create_refund">
      <skipped message="it writes">it writes</skipped>
    </testcase>
    <testcase classname="drift.tools" name="current_time" />
  </testsuite>
  <testsuite name="drift.run" tests="5" failures="1" errors="1" skipped="0" timestamp="2027-01-04T06:00:00">
    <testcase classname="drift.run" name="Pass rate">
      <failure message="5 of 7 scenarios passed, a lower rate than the 7 of 7 of v1.2">5 of 7 scenarios passed, a lower rate than the 7 of 7 of v1.2</failure>
    </testcase>
    <testcase classname="drift.run" name="Left behind">
      <error message="refund 7 of create_refund">refund 7 of create_refund</error>
    </testcase>
    <testcase classname="drift.run" name="Skipped records">
      <system-out>cut-off JSON: 2, first at trace.jsonl:7</system-out>
    </testcase>
    <testcase classname="drift.run" name="Note">
      <system-out>A waiver has expired.</system-out>
    </testcase>
    <testcase classname="drift.run" name="Note 2">
      <system-out>A probe was not sent.</system-out>
    </testcase>
  </testsuite>
</testsuites>
