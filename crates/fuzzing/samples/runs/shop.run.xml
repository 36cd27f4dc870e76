<component name="ProjectRunConfigurationManager">
<configuration name="Unit" type="JUnit" factoryName="JUnit">
<module name="shop.test" />
<option name="MAIN_CLASS_NAME" value="shop.CartTest" />
<option name="METHOD_NAME" value="adds" />
<option name="TEST_OBJECT" value="method" />
<option name="VM_PARAMETERS" value="-ea -Dmode=&quot;a b&quot;" />
<envs><env name="DB" value="$PROJECT_DIR$/db" /></envs>
<method v="2"><option name="RunConfigurationTask" enabled="true" run_configuration_name="Script" run_configuration_type="ShConfigurationType" /></method>
</configuration>
<configuration name="Script" type="ShConfigurationType">
<option name="SCRIPT_TEXT" value="cd $PROJECT_DIR$/.. &amp;&amp; make" />
<option name="EXECUTE_SCRIPT_FILE" value="false" />
</configuration>
<configuration name="Python" type="tests" factoryName="py.test">
<option name="WORKING_DIRECTORY" value="$MODULE_DIR$/api" />
<option name="ENV_FILES" value="$PROJECT_DIR$/.env" />
<option name="_new_target" value="&quot;tests.test_shop.ShopTest&quot;" />
<option name="_new_targetType" value="&quot;PYTHON&quot;" />
</configuration>
</component>
