"""Sending the feed of events to webhooks and to an MQTT broker."""
