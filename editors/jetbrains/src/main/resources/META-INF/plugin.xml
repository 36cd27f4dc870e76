<idea-plugin>
  <id>afterpass</id>
  <name>Afterpass</name>
  <vendor>Afterpass</vendor>
  <description><![CDATA[
    Cleans up after a coding agent: finds what a change made worse, fixes it in a copy of your tree,
    runs your tests, and shows you the patch. Needs the <code>afterpass</code> program.
  ]]></description>

  <depends>com.intellij.modules.platform</depends>
  <depends>com.intellij.modules.lang</depends>

  <extensions defaultExtensionNs="com.intellij">
    <projectService serviceImplementation="afterpass.ide.AfterpassService"/>
    <toolWindow id="Afterpass" anchor="right" icon="/icons/afterpass.svg"
                factoryClass="afterpass.ide.AfterpassToolWindow"/>
    <statusBarWidgetFactory id="Afterpass" implementation="afterpass.ide.BudgetWidgetFactory"/>
    <applicationConfigurable id="afterpass" parentId="tools" displayName="Afterpass"
                             instance="afterpass.ide.AfterpassConfigurable"/>
    <notificationGroup id="Afterpass" displayType="BALLOON"/>
    <!-- The empty language is any language. -->
    <externalAnnotator language="" implementationClass="afterpass.ide.AfterpassAnnotator"/>
    <intentionAction>
      <className>afterpass.ide.CleanSelectionIntention</className>
      <category>Afterpass</category>
      <skipBeforeAfter>true</skipBeforeAfter>
    </intentionAction>
    <intentionAction>
      <className>afterpass.ide.AddToScopeIntention</className>
      <category>Afterpass</category>
      <skipBeforeAfter>true</skipBeforeAfter>
    </intentionAction>
  </extensions>

  <actions>
    <group id="Afterpass" text="Afterpass" popup="true">
      <add-to-group group-id="ToolsMenu" anchor="last"/>
      <action id="Afterpass.start" class="afterpass.ide.PaletteAction" text="Clean Up the Change"/>
      <action id="Afterpass.cancel" class="afterpass.ide.PaletteAction" text="Cancel the Session"/>
      <action id="Afterpass.resume" class="afterpass.ide.PaletteAction" text="Resume the Session"/>
      <action id="Afterpass.add-to-scope" class="afterpass.ide.PaletteAction" text="Add to the Edit Scope…"/>
      <separator/>
      <action id="Afterpass.answer" class="afterpass.ide.PaletteAction" text="Answer the Question…"/>
      <action id="Afterpass.allow" class="afterpass.ide.PaletteAction" text="Allow the Command…"/>
      <action id="Afterpass.deny" class="afterpass.ide.PaletteAction" text="Deny the Command"/>
      <separator/>
      <action id="Afterpass.diff" class="afterpass.ide.PaletteAction" text="Show the Patch"/>
      <action id="Afterpass.approve" class="afterpass.ide.PaletteAction" text="Approve and Apply the Patch"/>
      <action id="Afterpass.reject" class="afterpass.ide.PaletteAction" text="Reject the Patch…"/>
      <action id="Afterpass.undo" class="afterpass.ide.PaletteAction" text="Undo the Patch"/>
      <separator/>
      <action id="Afterpass.reconnect" class="afterpass.ide.ReconnectAction" text="Reconnect"/>
    </group>
  </actions>
</idea-plugin>
