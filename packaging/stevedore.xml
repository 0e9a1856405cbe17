<?xml version="1.0" encoding="UTF-8"?>
<mime-info xmlns="http://www.freedesktop.org/standards/shared-mime-info">
  <mime-type type="application/x-stevedore-project">
    <comment>Stevedore project</comment>
    <icon name="stevedore"/>
    <sub-class-of type="application/vnd.sqlite3"/>
    <glob pattern="*.stv"/>
    <magic priority="80"><match type="string" offset="68" value="STVD"/></magic>
  </mime-type>
</mime-info>
