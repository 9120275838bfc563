package samovar

import (
	"encoding"
	"encoding/json"
	"errors"
	"fmt"
	"maps"
	"reflect"
	"slices"
	"strings"
)

// Strings in a config that grant what the pipeline's author writes in them.
type (
	// ReadPath is a file or glob that the step may read.
	ReadPath string
	// WritePath is a file that the step may write.
	WritePath string
	// URL names a host and port that the step may reach.
	URL string
)

var grants = map[reflect.Type]string{
	reflect.TypeFor[ReadPath](): "read", reflect.TypeFor[WritePath](): "write", reflect.TypeFor[URL](): "url",
}

// option is a field of a config struct.
type option struct {
	reflect.StructField
	key      string
	required bool
	// fallback is its default as JSON, if it has one.
	fallback json.RawMessage
}

func optionsOf(config reflect.Type) (options []option) {
	for _, field := range reflect.VisibleFields(config) {
		key, flags, _ := strings.Cut(field.Tag.Get("json"), ",")
		if !field.IsExported() || field.Anonymous || key == "-" {
			continue
		}
		if key == "" {
			key = strings.ToLower(field.Name)
		}
		o := option{StructField: field, key: key}
		if text, ok := field.Tag.Lookup("default"); ok {
			o.fallback = tagValue(field.Type, text)
		}
		o.required = o.fallback == nil && field.Type.Kind() != reflect.Pointer && !strings.Contains(flags, "omit")
		options = append(options, o)
	}
	return options
}

// tagValue reads a value from a struct tag, where text needs no quotes.
func tagValue(t reflect.Type, text string) json.RawMessage {
	if t.Kind() == reflect.Pointer {
		return tagValue(t.Elem(), text)
	}
	if !isText(t) {
		return json.RawMessage(text)
	}
	quoted, _ := json.Marshal(text) // A string cannot fail.
	return quoted
}

func isText(t reflect.Type) bool {
	return t.Kind() == reflect.String || reflect.PointerTo(t).Implements(reflect.TypeFor[encoding.TextUnmarshaler]())
}

// schemaOf is the JSON Schema of t, which lies within the types in outer.
func schemaOf(t reflect.Type, outer []reflect.Type) object {
	if slices.Contains(outer, t) {
		panic(fmt.Sprintf("the config type %v holds itself", t))
	}
	outer = append(outer, t)
	switch zero := reflect.Zero(t); {
	case grants[t] != "":
		return object{{"type", "string"}, {"x-grant", grants[t]}}
	case isText(t):
		return object{{"type", "string"}}
	case t.Kind() == reflect.Bool:
		return object{{"type", "boolean"}}
	case zero.CanInt() || zero.CanUint():
		return object{{"type", "integer"}}
	case zero.CanFloat():
		return object{{"type", "number"}}
	case t.Kind() == reflect.Pointer:
		return schemaOf(t.Elem(), outer)
	case t.Kind() == reflect.Slice:
		return object{{"type", "array"}, {"items", schemaOf(t.Elem(), outer)}}
	case t.Kind() == reflect.Map && t.Key().Kind() == reflect.String:
		return object{{"type", "object"}, {"additionalProperties", schemaOf(t.Elem(), outer)}}
	case t.Kind() == reflect.Struct:
		properties, required := object{}, []string{}
		for _, o := range optionsOf(t) {
			properties = append(properties, member{o.key, append(schemaOf(o.Type, outer), o.keywords()...)})
			if o.required {
				required = append(required, o.key)
			}
		}
		return object{{"type", "object"}, {"properties", properties}, {"required", required}, {"additionalProperties", false}}
	case t == reflect.TypeFor[any]():
		return object{}
	}
	panic(fmt.Sprintf("a config cannot hold a %v", t))
}

// keywords are what an option's tags add to its schema.
func (o option) keywords() (keywords object) {
	if doc := o.Tag.Get("doc"); doc != "" {
		keywords = append(keywords, member{"description", doc})
	}
	if o.fallback != nil {
		keywords = append(keywords, member{"default", o.fallback})
	}
	if list := o.Tag.Get("enum"); list != "" {
		var choices []json.RawMessage
		for choice := range strings.SplitSeq(list, ",") {
			choices = append(choices, tagValue(o.Type, choice))
		}
		keywords = append(keywords, member{"enum", choices})
	}
	for _, bound := range []string{"minimum", "maximum", "minItems", "maxItems"} {
		if text := o.Tag.Get(bound); text != "" {
			keywords = append(keywords, member{bound, json.Number(text)})
		}
	}
	return keywords
}

// decodeConfig is json.Unmarshal with defaults, and with errors that point into the config.
func decodeConfig(data json.RawMessage, target reflect.Value, pointer string) error {
	var mistakes []error
	decode := func(into any) {
		if err := json.Unmarshal(data, into); err != nil {
			mistakes = append(mistakes, ConfigError(pointer, "%v", err))
		}
	}
	descend := func(data json.RawMessage, target reflect.Value, key any) {
		token := strings.NewReplacer("~", "~0", "/", "~1").Replace(fmt.Sprint(key))
		mistakes = append(mistakes, decodeConfig(data, target, pointer+"/"+token))
	}
	var items []json.RawMessage
	var members map[string]json.RawMessage
	switch t := target.Type(); {
	case isText(t):
		decode(target.Addr().Interface())
	case t.Kind() == reflect.Pointer:
		target.Set(reflect.New(t.Elem()))
		return decodeConfig(data, target.Elem(), pointer)
	case t.Kind() == reflect.Slice:
		decode(&items)
		target.Set(reflect.MakeSlice(t, len(items), len(items)))
		for i, item := range items {
			descend(item, target.Index(i), i)
		}
	case t.Kind() == reflect.Map:
		decode(&members)
		target.Set(reflect.MakeMap(t))
		for _, key := range slices.Sorted(maps.Keys(members)) {
			value := reflect.New(t.Elem()).Elem()
			descend(members[key], value, key)
			target.SetMapIndex(reflect.ValueOf(key).Convert(t.Key()), value)
		}
	case t.Kind() == reflect.Struct:
		decode(&members)
		for _, o := range optionsOf(t) {
			if given, ok := members[o.key]; ok {
				descend(given, target.FieldByIndex(o.Index), o.key)
			} else if o.fallback != nil {
				descend(o.fallback, target.FieldByIndex(o.Index), o.key)
			}
		}
	default:
		decode(target.Addr().Interface())
	}
	return errors.Join(mistakes...)
}

// object is a JSON object that keeps its order, as a form shows options in it.
type object []member

type member struct {
	key   string
	value any
}

func (o object) MarshalJSON() ([]byte, error) {
	members := make([]string, len(o))
	for i, m := range o {
		key, _ := json.Marshal(m.key) // A string cannot fail.
		value, err := json.Marshal(m.value)
		if err != nil {
			return nil, fmt.Errorf("%s: %w", key, err)
		}
		members[i] = string(key) + ":" + string(value)
	}
	return []byte("{" + strings.Join(members, ",") + "}"), nil
}
