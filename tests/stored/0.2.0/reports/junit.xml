<?xml version="1.0" encoding="UTF-8"?>
<testsuites name="Sums">
<testsuite name="Ada Example (4711)" tests="4" failures="0" errors="0" skipped="0" time="0.007">
<testcase classname="Ada-Example-4711" name="sample/1" time="0.002"/>
<testcase classname="Ada-Example-4711" name="sample/2" time="0.001"/>
<testcase classname="Ada-Example-4711" name="secret/1" time="0.003"/>
<testcase classname="Ada-Example-4711" name="secret/2" time="0.001"/>
</testsuite>
<testsuite name="Bob Absolute (4712)" tests="4" failures="2" errors="0" skipped="0" time="0.004">
<testcase classname="Bob-Absolute-4712" name="sample/1" time="0.001"/>
<testcase classname="Bob-Absolute-4712" name="sample/2" time="0.002"><failure type="WA" message="line 1, column 1: expected &quot;-2&quot;, got &quot;2&quot;">line 1, column 1: expected &quot;-2&quot;, got &quot;2&quot;</failure></testcase>
<testcase classname="Bob-Absolute-4712" name="secret/1" time="0.001"/>
<testcase classname="Bob-Absolute-4712" name="secret/2" time="0.001"><failure type="WA" message="line 1, column 1: expected &quot;-2&quot;, got &quot;2&quot;">line 1, column 1: expected &quot;-2&quot;, got &quot;2&quot;</failure></testcase>
</testsuite>
<testsuite name="Cy Late (4713)" tests="5" failures="1" errors="0" skipped="0" time="0.004">
<testcase classname="Cy-Late-4713" name="[finding 1] forbid_functions" time="0.000"><failure type="rule" message="uses system, which the course forbids">sum.c:3: uses system, which the course forbids (forbid_functions, -2 points)</failure></testcase>
<testcase classname="Cy-Late-4713" name="sample/1" time="0.001"/>
<testcase classname="Cy-Late-4713" name="sample/2" time="0.001"/>
<testcase classname="Cy-Late-4713" name="secret/1" time="0.001"/>
<testcase classname="Cy-Late-4713" name="secret/2" time="0.001"/>
</testsuite>
<testsuite name="Dee Twomains (4714)" tests="4" failures="0" errors="0" skipped="0" time="0.004">
<testcase classname="Dee-Twomains-4714" name="sample/1" time="0.001"/>
<testcase classname="Dee-Twomains-4714" name="sample/2" time="0.001"/>
<testcase classname="Dee-Twomains-4714" name="secret/1" time="0.001"/>
<testcase classname="Dee-Twomains-4714" name="secret/2" time="0.001"/>
</testsuite>
<testsuite name="Eve Windows (4715)" tests="4" failures="0" errors="0" skipped="0" time="0.006">
<testcase classname="Eve-Windows-4715" name="sample/1" time="0.001"/>
<testcase classname="Eve-Windows-4715" name="sample/2" time="0.002"/>
<testcase classname="Eve-Windows-4715" name="secret/1" time="0.002"/>
<testcase classname="Eve-Windows-4715" name="secret/2" time="0.001"/>
</testsuite>
<testsuite name="Fay Extended (4716)" tests="4" failures="0" errors="0" skipped="0" time="0.003">
<testcase classname="Fay-Extended-4716" name="sample/1" time="0.001"/>
<testcase classname="Fay-Extended-4716" name="sample/2" time="0.001"/>
<testcase classname="Fay-Extended-4716" name="secret/1" time="0.001"/>
<testcase classname="Fay-Extended-4716" name="secret/2" time="0.001"/>
</testsuite>
<testsuite name="Gus Mended (4717)" tests="4" failures="0" errors="0" skipped="0" time="0.006">
<testcase classname="Gus-Mended-4717" name="sample/1" time="0.003"/>
<testcase classname="Gus-Mended-4717" name="sample/2" time="0.002"/>
<testcase classname="Gus-Mended-4717" name="secret/1" time="0.001"/>
<testcase classname="Gus-Mended-4717" name="secret/2" time="0.002"/>
</testsuite>
<testsuite name="Hal Copied (4718)" tests="4" failures="0" errors="0" skipped="0" time="0.007">
<testcase classname="Hal-Copied-4718" name="sample/1" time="0.002"/>
<testcase classname="Hal-Copied-4718" name="sample/2" time="0.001"/>
<testcase classname="Hal-Copied-4718" name="secret/1" time="0.003"/>
<testcase classname="Hal-Copied-4718" name="secret/2" time="0.001"/>
</testsuite>
<testsuite name="Ivy Unsettled (4719)" tests="0" failures="0" errors="0" skipped="0" time="0.000">
</testsuite>
<testsuite name="Jo Absent (4720)" tests="4" failures="0" errors="0" skipped="0" time="0.004">
<testcase classname="Jo-Absent-4720" name="sample/1" time="0.001"/>
<testcase classname="Jo-Absent-4720" name="sample/2" time="0.001"/>
<testcase classname="Jo-Absent-4720" name="secret/1" time="0.001"/>
<testcase classname="Jo-Absent-4720" name="secret/2" time="0.001"/>
</testsuite>
</testsuites>
