<?xml version="1.0" encoding="UTF-8"?>
<testsuites name="Sums">
<testsuite name="Ada Example (user-5)" tests="4" failures="0" errors="0" skipped="0" time="0.011">
<testcase classname="Ada-Example-user-5" name="bonus/1" time="0.003"/>
<testcase classname="Ada-Example-user-5" name="sample/1" time="0.006"/>
<testcase classname="Ada-Example-user-5" name="sample/2" time="0.001"/>
<testcase classname="Ada-Example-user-5" name="secret/1" time="0.002"/>
</testsuite>
<testsuite name="Bob Sample (user-6)" tests="4" failures="2" errors="0" skipped="0" time="0.009">
<testcase classname="Bob-Sample-user-6" name="bonus/1" time="0.001"/>
<testcase classname="Bob-Sample-user-6" name="sample/1" time="0.001"/>
<testcase classname="Bob-Sample-user-6" name="sample/2" time="0.001"><failure type="WA" message="line 1, column 1: expected &quot;-2&quot;, got &quot;12&quot;">line 1, column 1: expected &quot;-2&quot;, got &quot;12&quot;</failure></testcase>
<testcase classname="Bob-Sample-user-6" name="secret/1" time="0.006"><failure type="WA" message="line 1, column 1: expected &quot;-2&quot;, got &quot;0&quot;">line 1, column 1: expected &quot;-2&quot;, got &quot;0&quot;</failure></testcase>
</testsuite>
<testsuite name="Cy Placeholder (user-7)" tests="4" failures="0" errors="0" skipped="0" time="0.011">
<testcase classname="Cy-Placeholder-user-7" name="bonus/1" time="0.003"/>
<testcase classname="Cy-Placeholder-user-7" name="sample/1" time="0.006"/>
<testcase classname="Cy-Placeholder-user-7" name="sample/2" time="0.001"/>
<testcase classname="Cy-Placeholder-user-7" name="secret/1" time="0.002"/>
</testsuite>
<testsuite name="Dée Démo (user-8)" tests="4" failures="0" errors="0" skipped="0" time="0.011">
<testcase classname="Dée-Démo-user-8" name="bonus/1" time="0.003"/>
<testcase classname="Dée-Démo-user-8" name="sample/1" time="0.006"/>
<testcase classname="Dée-Démo-user-8" name="sample/2" time="0.001"/>
<testcase classname="Dée-Démo-user-8" name="secret/1" time="0.002"/>
</testsuite>
<testsuite name="Eve Test (user-9)" tests="4" failures="0" errors="0" skipped="0" time="0.011">
<testcase classname="Eve-Test-user-9" name="bonus/1" time="0.003"/>
<testcase classname="Eve-Test-user-9" name="sample/1" time="0.006"/>
<testcase classname="Eve-Test-user-9" name="sample/2" time="0.001"/>
<testcase classname="Eve-Test-user-9" name="secret/1" time="0.002"/>
</testsuite>
<testsuite name="Finn Fictional (user-10)" tests="1" failures="0" errors="0" skipped="1" time="0.000">
<testcase classname="Finn-Fictional-user-10" name="[missing]" time="0.000"><skipped type="missing" message="nothing handed in">nothing handed in</skipped></testcase>
</testsuite>
</testsuites>
