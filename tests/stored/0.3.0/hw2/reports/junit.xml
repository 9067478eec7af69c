<?xml version="1.0" encoding="UTF-8"?>
<testsuites name="Sums again">
<testsuite name="Ada Example (hw2-ada-example)" tests="4" failures="0" errors="0" skipped="0" time="0.006">
<testcase classname="Ada-Example-hw2-ada-example" name="bonus/1" time="0.001"/>
<testcase classname="Ada-Example-hw2-ada-example" name="sample/1" time="0.002"/>
<testcase classname="Ada-Example-hw2-ada-example" name="sample/2" time="0.001"/>
<testcase classname="Ada-Example-hw2-ada-example" name="secret/1" time="0.003"/>
</testsuite>
<testsuite name="Bob Sample (hw2-bob-example)" tests="4" failures="2" errors="0" skipped="0" time="0.011">
<testcase classname="Bob-Sample-hw2-bob-example" name="bonus/1" time="0.002"/>
<testcase classname="Bob-Sample-hw2-bob-example" name="sample/1" time="0.001"/>
<testcase classname="Bob-Sample-hw2-bob-example" name="sample/2" time="0.003"><failure type="RE" message="ended with exit status 3">ended with exit status 3</failure></testcase>
<testcase classname="Bob-Sample-hw2-bob-example" name="secret/1" time="0.005"><failure type="RE" message="ended with exit status 3">ended with exit status 3</failure></testcase>
</testsuite>
<testsuite name="Cy Placeholder (hw2-cy-example)" tests="4" failures="0" errors="0" skipped="0" time="0.006">
<testcase classname="Cy-Placeholder-hw2-cy-example" name="bonus/1" time="0.001"/>
<testcase classname="Cy-Placeholder-hw2-cy-example" name="sample/1" time="0.002"/>
<testcase classname="Cy-Placeholder-hw2-cy-example" name="sample/2" time="0.001"/>
<testcase classname="Cy-Placeholder-hw2-cy-example" name="secret/1" time="0.002"/>
</testsuite>
<testsuite name="Dée Démo (hw2-dee-example)" tests="0" failures="0" errors="0" skipped="0" time="0.000">
</testsuite>
<testsuite name="Eve Test (hw2-eve-example)" tests="4" failures="0" errors="0" skipped="0" time="0.006">
<testcase classname="Eve-Test-hw2-eve-example" name="bonus/1" time="0.002"/>
<testcase classname="Eve-Test-hw2-eve-example" name="sample/1" time="0.003"/>
<testcase classname="Eve-Test-hw2-eve-example" name="sample/2" time="0.001"/>
<testcase classname="Eve-Test-hw2-eve-example" name="secret/1" time="0.001"/>
</testsuite>
<testsuite name="Finn Fictional" tests="4" failures="1" errors="0" skipped="0" time="0.008">
<testcase classname="Finn-Fictional" name="bonus/1" time="0.001"><failure type="WA" message="line 1, column 1: expected &quot;4000000000&quot;, got &quot;-294967296&quot;">line 1, column 1: expected &quot;4000000000&quot;, got &quot;-294967296&quot;</failure></testcase>
<testcase classname="Finn-Fictional" name="sample/1" time="0.002"/>
<testcase classname="Finn-Fictional" name="sample/2" time="0.001"/>
<testcase classname="Finn-Fictional" name="secret/1" time="0.004"/>
</testsuite>
</testsuites>
