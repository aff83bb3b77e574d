// Package trackers tests descriptions of two protocols of GPS trackers, GT06 and
// JT/T 808-2013, on streams with garbage and damage. The directory server has the spec
// and a server, and gt06 and jt808 have the packages that the spec writes.
package trackers
