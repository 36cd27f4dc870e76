<?xml version="1.0" encoding="UTF-8"?>
<testsuites tests="4">
<testsuite name="shop" tests="4" failures="1" errors="1" skipped="1" file="test_shop.py">
<testcase classname="shop.CartTest" name="adds" file="CartTest.java" line="11">
<failure message="expected:&lt;3&gt; but was:&#60;2>" type="AssertionError"><![CDATA[java.lang.AssertionError: no
	at shop.CartTest.adds(CartTest.java:11)
]]></failure>
</testcase>
<testcase classname="test_shop" name="test_load[1]"><error message="boom">Traceback (most recent call last):
  File "shop.py", line 3, in load
ValueError: boom</error></testcase>
<testcase name="slow"><skipped/><system-out>text</system-out></testcase>
<testcase name="shaky"><flakyFailure message="once"/></testcase>
</testsuite>
</testsuites>
