name: tango
sources: tango
