"""The Python front door. Models cannot be imported before Django is set up, so these modules do it late."""
