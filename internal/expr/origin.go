package expr

import "stevedore/connectors/record"

var originFunctions = []function{
	define("source_file()", "The file or table that the row came from.", fromOrigin(textType, func(c *call, origin record.Origin) {
		c.scratch = append(c.buffer(), origin.File...)
		c.out.AppendBytes(c.scratch)
	})),
	define("source_line()", "The line on which the row starts in its source.", fromOrigin(integerType, func(c *call, origin record.Origin) {
		c.out.AppendInt(origin.Line)
	})),
}

func fromOrigin(typ record.Type, add func(*call, record.Origin)) overload {
	return takes().builds(func([]*term) (*term, error) {
		c := &call{out: record.Column{Type: typ}}
		return &term{typ: typ, eval: func(p *pass, _ []bool) vector {
			c.out.Truncate(0)
			for _, origin := range p.batch.Origins {
				add(c, origin)
			}
			return columnVector(&c.out)
		}}, nil
	})
}
